"""Where functions, loops and named constants begin and end in C, C++ or Rust source.

A rough reading is enough: it only widens the lines that the debug information already gives."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

SOURCE_SUFFIXES = (
    ".c",
    ".h",
    ".cc",
    ".hh",
    ".cpp",
    ".hpp",
    ".cxx",
    ".hxx",
    ".inl",
    ".inc",
    ".ipp",
    ".tcc",
    ".rs",
)

_LITERAL = r""""(?:\\.|[^"\\])*"|'(?:\\.[^'\n]*|[^'\\\n])'"""
_COMMENT_OR_LITERAL = re.compile(rf"(//[^\n]*|/\*.*?\*/)|{_LITERAL}", re.DOTALL)
_DIRECTIVE_OR_LITERAL = re.compile(rf"^[ \t]*#(?!!?\[)(?:\\\n|[^\n])*|{_LITERAL}", re.DOTALL | re.MULTILINE)
_RUST_HEAD = re.compile(r"\bfn\s+(\$?\w+)")
_C_HEAD_END = re.compile(r"\)\s*(?:(?:const|noexcept|override|final|try|&|[A-Z_]{2,}\b)\s*)*(?:->[^)]*)?$")
_C_NAME = re.compile(r"(?!(?:decltype|noexcept|sizeof|__\w+|[A-Z_\d]+)\b)\b(\w+)\s*\(")
_LOOP = re.compile(r"\b(?:for|while)\s*\(|\bdo\b")
_DO_TAIL = re.compile(r"\s*}\s*while\b.*;")
_PUNCTUATION = re.compile(r"[({]|[;})](\s*else\b)?")
_DEFINITION = re.compile(
    r"""^[ \t]*\#[ \t]*define[ \t]+(\w+)(?:\\\n|.)*
      | \bmacro_rules![ \t]*(\w+)(?:.|\n)*?^\}
      | \b(\w+)[ \t]*(?::[^=\n:][^=\n]*|(?:\[[^\]\n]*\])*)[ \t]*=(?!=)(?:\s*[{\[&][^;]*|.*)""",
    re.MULTILINE | re.VERBOSE,
)


class Extent(NamedTuple):
    name: str
    lines: range


class Outline:
    def __init__(self, text: str) -> None:
        self._code = _COMMENT_OR_LITERAL.sub(lambda found: _blank(found) if found[1] else found[0], text)
        self.lines = self._code.split("\n")

    @cached_property
    def functions(self) -> list[Extent]:
        return list(self._find_functions())

    @cached_property
    def definitions(self) -> list[Extent]:
        """Macros, constants and enumerators."""
        found, line, position = [], 1, 0
        inside = {number for function in self.functions for number in function.lines}
        for match in _DEFINITION.finditer(self._code):
            line += self._code.count("\n", position, match.start())
            position = match.start()
            if match[1] or match[2] or (line not in inside and _is_constant(match[3], self.lines[line - 1])):
                found.append(
                    Extent(match[match.lastindex or 0], range(line, line + match[0].count("\n") + 1))
                )
        return found

    @cached_property
    def loops(self) -> list[range]:
        """Of C and C++; an outer one comes before those inside it."""
        code = _DIRECTIVE_OR_LITERAL.sub(_blank, self._code)
        loops, line, position = [], 1, 0
        for keyword in _LOOP.finditer(code):
            line += code.count("\n", position, keyword.start())
            position = keyword.start()
            loops.append(range(line, line + code.count("\n", position, _statement_end(code, position)) + 1))
        # The `while` that closes a `do` is no loop of its own.
        return [loop for loop in loops if not _DO_TAIL.match(self.lines[loop.start - 1])]

    def loop_at(self, line: int) -> range | None:
        return next((loop for loop in reversed(self.loops) if line in loop), None)

    def function_at(self, line: int) -> Extent | None:
        return next((function for function in self.functions if line in function.lines), None)

    def is_statement(self, line: int) -> bool:
        """Not a lone brace or a directive."""
        return bool(self.words(line)) and not self.lines[line - 1].lstrip().startswith("#")

    def words(self, line: int) -> list[str]:
        return re.findall(r"\w+", self.lines[line - 1]) if 0 < line <= len(self.lines) else []

    def _find_functions(self) -> Iterator[Extent]:
        code = _DIRECTIVE_OR_LITERAL.sub(_blank, self._code)
        line, head_start, braces, brackets = 1, 0, 0, 0
        name, first_line = "", 0
        for token in re.finditer(r"[\n{};()\[\]]", code):
            mark, at = token[0], token.start()
            if mark == "\n":
                line += 1
            elif braces:
                braces += (mark == "{") - (mark == "}")
                # #if branches can unbalance the braces, but few styles put an inner one in the first column.
                if mark == "}" and (not braces or code[at - 1] == "\n"):
                    yield Extent(name, range(first_line, line + 1))
                    braces, head_start = 0, at + 1
            elif mark in "()[]":
                brackets = max(0, brackets + (1 if mark in "([" else -1))
            elif not brackets:
                head = code[head_start:at].lstrip()
                head_start = at + 1
                if mark == "{" and (named := _function_name(head[-2000:])) is not None:
                    name, first_line, braces = named, line - head.count("\n"), 1


def _function_name(head: str) -> str | None:
    """None if what opens here is a namespace, a type or an initialiser."""
    if rust := _RUST_HEAD.search(head):
        return rust[1]
    if not _C_HEAD_END.search(head.rstrip()) or re.search(r"\b(impl|namespace)\b", head):
        return None
    return named[1] if (named := _C_NAME.search(head)) else ""


def _statement_end(code: str, start: int) -> int:
    depth = 0
    for mark in _PUNCTUATION.finditer(code, start):
        sign = mark[0][0]
        depth += (sign in "({") - (sign in ")}")
        if depth <= 0 and sign in ";}" and not mark[1]:
            return mark.start()
    return len(code)


def _is_constant(name: str, line: str) -> bool:
    """Not a default argument, a member's initial value or `operator=`."""
    before = line.partition(name)[0]
    is_declared = re.search(r"\b(const|constexpr|static|using|type)\b", before)
    return name != "operator" and "(" not in before and bool(is_declared or re.match(r"k?[A-Z]", name))


def _blank(found: re.Match[str]) -> str:
    return " " + "\n" * found[0].count("\n")
