"""Outline C and C++ source from its tokens and brackets.

A grammar does worse: unexpanded macros break it, and one error can swallow the functions that follow.
docs/causes.md has the figures."""

import re
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from cgci.languages.c_cpp_tokens import CppTokens, without_comments
from cgci.languages.outline import Extent, Outline

_IDENTIFIER = re.compile(r"~?[^\W\d]\w*|operator.+")
_MACRO_NAME = re.compile(r"[A-Z_\d]+|__\w+")
_CONSTANT_NAME = re.compile(r"k?[A-Z]")
_CONSTANT_KEYWORDS = {"const", "constexpr", "static", "using"}
_SCOPE_KEYWORDS = {"class", "struct", "union", "enum", "namespace"}
_ACCESS_KEYWORDS = {"public", "protected", "private"}
_QUALIFIERS = {"const", "volatile", "noexcept", "override", "final", "try", "&", "["}
_KEYWORDS_WITH_ARGUMENTS = {"alignas", "decltype", "explicit", "noexcept", "sizeof", "throw", "__attribute__"}
_ENDS_OF_A_SIGNATURE = {":", "->", "requires"}


class _Term(NamedTuple):
    """Holds a token of a declaration. An opening bracket stands for its whole group."""

    text: str
    position: int  # among the file's tokens


class CppOutline(Outline):
    """Finds each part of the outline when it is first asked for."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def lines(self) -> list[str]:
        return without_comments(self._text).split("\n")

    @property
    def functions(self) -> list[Extent]:
        return self._declarations.functions

    @cached_property
    def constants(self) -> list[Extent]:
        return [*self._code.macros, *self._declarations.constants]

    @cached_property
    def loops(self) -> list[range]:
        code = self._code
        ends: dict[int, int] = {}  # each loop's last token, by its first
        # Inner loops come first, so that an outer one can step over them.
        for index in reversed(range(len(code.tokens))):
            if code.text_at(index) in ("for", "while", "do"):
                end = _statement_end(code, index + 1, ends)
                # The `while` that closes a `do` is no loop of its own.
                ends[index] = ends.pop(end + 1, end) if code.text_at(index) == "do" else end
        return [code.lines(first, last) for first, last in reversed(ends.items())]

    @cached_property
    def _code(self) -> CppTokens:
        return CppTokens(self._text)

    @cached_property
    def _declarations(self) -> "_Declarations":
        return _Declarations(self._code)


class _Declarations:
    """Finds the functions and constants in a file. It enters namespaces and types, but no function.

    The head of a declaration is what comes before its `{` or `;`, and says what it declares:

        int twice(int n) const {      a function, since only qualifiers follow the parentheses
        const int SIZES[] = {         a constant, which runs to the next `;`
        struct Box : Base<int> {      a scope, whose members are read in turn
    """

    def __init__(self, code: CppTokens) -> None:
        self._code = code
        self.functions: list[Extent] = []
        self.constants: list[Extent] = []
        self._old_style_head: list[_Term] = []  # the latest like `int f(a) int a;`, whose body follows a `;`
        start = 0
        while start < len(code.tokens):
            start = self._read_declaration(start) + 1

    def _read_declaration(self, start: int) -> int:
        """Record the declaration at `start`. Return its last token, or for a scope the opening brace."""
        code = self._code
        if code.text_at(start) in _ACCESS_KEYWORDS and code.text_at(start + 1) == ":":
            return start + 1
        end = self._head_end(start)
        head = self._terms(start, end)
        words = [term.text for term in head]
        if code.text_at(end) != "{":
            self._add_constant(head, end)
            if any(word == "(" and _IDENTIFIER.fullmatch(following) for word, following in pairwise(words)):
                self._old_style_head = head
            return end
        if not head and self._old_style_head:
            head, self._old_style_head = self._old_style_head, []
            return self._add_function(head, head[0].position, end)
        if _is_function(words):
            return self._add_function(head, start, end)
        if "=" in words or (_SCOPE_KEYWORDS.isdisjoint(words) and not _CONSTANT_KEYWORDS.isdisjoint(words)):
            last = self._find({";", "}"}, end)
            self._add_constant([*head, _Term("=", end)], last)
            return last
        if "enum" in words:
            return self._add_enumerators(end)
        return end

    def _head_end(self, start: int) -> int:
        """Return the `{`, `;` or `}` that ends a head. Braces in a head, as in `: size{0} {`, are skipped."""
        code = self._code
        end = self._find({"{", ";", "}"}, start)
        while code.text_at(end) == "{" and code.text_at(code.group_end(end) + 1) in ("{", ",", ">"):
            end = self._find({"{", ";", "}"}, code.group_end(end) + 1)
        return end

    def _find(self, marks: set[str], start: int) -> int:
        """Return the first of these marks that is outside any brackets, or else the file's last token."""
        code, index = self._code, start
        while index < len(code.tokens) and code.text_at(index) not in marks:
            index = code.group_end(index) + 1
        return min(index, len(code.tokens) - 1)

    def _terms(self, start: int, end: int) -> list[_Term]:
        """Return a head without template arguments, and with `~Box` or `operator==` as one term."""
        code, index = self._code, start
        terms: list[_Term] = []
        template_depth = 0
        while index < end:
            text, last = code.text_at(index), code.group_end(index)
            if text == "operator":
                last = min(self._find({"(", ";"}, code.group_end(index + 1) + 1), end) - 1
                text = _operator_name([token.text for token in code.tokens[index + 1 : last + 1]])
            elif text == "~":
                text, last = text + code.text_at(index + 1), index + 1
            if text == "<":
                template_depth += 1
            elif template_depth and text == ">":
                template_depth -= 1
            elif not template_depth:
                terms.append(_Term(text, index))
            index = last + 1
        return terms

    def _add_function(self, head: list[_Term], start: int, brace: int) -> int:
        end = self._code.body_end(brace)
        self.functions.append(Extent(self._function_name(head), self._code.lines(start, end)))
        return end

    def _function_name(self, head: list[_Term]) -> str:
        """Return the last name before parentheses. One that looks like a macro is the last resort."""
        signature = head[: len(_signature([term.text for term in head]))]
        names = []
        for term, following in pairwise(signature):
            if following.text != "(" or term.text in _KEYWORDS_WITH_ARGUMENTS:
                continue
            if term.text == "(" and self._code.group_end(term.position) == term.position + 2:
                names.append(self._code.text_at(term.position + 1))  # as in `int (isdigit)(int c)`
            # With no return type, this is a macro that writes the real name, as `TEST(a, b)` does.
            elif term != signature[0] or not _MACRO_NAME.fullmatch(term.text):
                names.append(term.text)
        names = [name for name in names if _IDENTIFIER.fullmatch(name)]
        return max(reversed(names), key=lambda name: not _MACRO_NAME.fullmatch(name), default="")

    def _add_constant(self, head: list[_Term], last: int) -> None:
        """Record a declaration with a value, unless it looks like a variable's or a member's first value."""
        declarator = [term for term in takewhile(lambda term: term.text != "=", head) if term.text != "["]
        if not declarator or all(term.text != "=" for term in head):
            return
        name = declarator[-1]
        is_declared_constant = any(term.text in _CONSTANT_KEYWORDS for term in declarator)
        is_name = _IDENTIFIER.fullmatch(name.text) and name.text not in _QUALIFIERS
        if is_name and (is_declared_constant or _CONSTANT_NAME.match(name.text)):
            self.constants.append(Extent(name.text, self._code.lines(name.position, last)))

    def _add_enumerators(self, brace: int) -> int:
        """Record the enumerators that are given a value, and return the closing brace."""
        code, index = self._code, brace + 1
        while index < code.group_end(brace):
            end = self._find({",", "}"}, index)
            if code.text_at(index + 1) == "=":
                self.constants.append(Extent(code.text_at(index), code.lines(index, end - 1)))
            index = end + 1
        return code.group_end(brace)


def _signature(words: list[str]) -> list[str]:
    """Return a head without a trailing return type, a constraint or a constructor's initialisers."""
    has_parameters = False
    for index, (previous, word) in enumerate(pairwise(words), 1):
        if has_parameters and word in _ENDS_OF_A_SIGNATURE:
            return words[:index]
        if word == "(" and not _MACRO_NAME.fullmatch(previous) and previous != "requires":
            has_parameters = True
        elif previous == "(" and word in (":", "->"):
            return words[:index]
    return words


def _is_function(words: list[str]) -> bool:
    """Tell whether a head opens a function's body, rather than a namespace, a type or an initialiser."""
    if "=" in words:
        return ("[", "(") in pairwise(words[words.index("=") :])  # a lambda
    signature = _signature(words)
    while signature and (signature[-1] in _QUALIFIERS or _MACRO_NAME.fullmatch(signature[-1])):
        signature = signature[:-1]
    match signature:
        case [*_, keyword, _, "("] if keyword in _SCOPE_KEYWORDS:  # as in `struct ALIGNED(16) RGB`
            return False
        case [*_, "("]:
            return True
    return False


def _operator_name(tokens: list[str]) -> str:
    """Spell an operator as symbols do: `operator==`, but `operator bool`."""
    return "operator" + "".join(f" {token}" if token.isidentifier() else token for token in tokens)


def _statement_end(code: CppTokens, start: int, loop_ends: dict[int, int]) -> int:
    """Return the last token of the statement at `start`, given that of each loop inside it."""
    index, open_ifs = start, 0
    while index < len(code.tokens):
        text = code.text_at(index)
        last = loop_ends.get(index) or code.group_end(index)
        if text == "if":
            open_ifs += 1
        elif text in (";", "{", "}") or index in loop_ends:
            if not open_ifs or code.text_at(last + 1) != "else":
                return last
            open_ifs -= 1
        index = last + 1
    return len(code.tokens) - 1
