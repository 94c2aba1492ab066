"""Split C or C++ source into tokens whose brackets pair up, without running the preprocessor."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cgci.languages.outline import Extent, blank_out

# As in a compiler, what is never closed runs to the end of its line or file. So no text is scanned twice.
_COMMENT = r"//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)"
_LITERAL = "|".join(
    [
        r"""\b(?:u8|[uUL])?R"(?P<delimiter>[^\s()\\]{0,16})\(.*?(?:\)(?P=delimiter)"|\Z)""",
        r""""(?:\\.|[^"\\\n])*"?""",
        r"""'(?:\\.|[^'\\\n])*'?""",
        r"""\b\d(?:'?\w|\.)*""",  # The apostrophe in 1'000 opens no character literal.
    ]
)
_COMMENT_OR_LITERAL = re.compile(rf"(?P<comment>{_COMMENT})|{_LITERAL}", re.DOTALL)
_TOKEN = re.compile(rf"(?P<spacing>{_COMMENT}|\\\n)|{_LITERAL}|\w+|::|->|[=!<>]=|\S|\n", re.DOTALL)
_OPENERS = {")": "(", "]": "[", "}": "{"}


class CppToken(NamedTuple):
    """Holds a word, a literal or a punctuation mark."""

    text: str
    line: int
    is_in_first_column: bool


class _BracketDepth(NamedTuple):
    """Counts the brackets that are open."""

    braces: int = 0
    parentheses: int = 0

    def after(self, tokens: list[CppToken]) -> "_BracketDepth":
        """Return the depth once these tokens are read."""
        count = [token.text for token in tokens].count
        return _BracketDepth(
            self.braces + count("{") - count("}"), self.parentheses + count("(") - count(")")
        )


@dataclass
class _Conditional:
    """Tracks the current branch of an `#if` that is still open."""

    first_token: int
    depth_before: _BracketDepth
    is_disabled: bool  # by `#if 0`
    has_unbalanced_branch: bool = False  # among those that were kept


class CppTokens:
    """Holds a file's tokens outside directives, and the macros that its directives define.

    Every branch of an `#if` is kept, since any may be the one that is compiled. But of the branches that
    leave brackets unbalanced, only the first is kept, and never an `#if 0`:

        #if WIDE
          if (a && b) {    kept
        #else
          if (a) {         dropped, or the function would need one more `}`
        #endif
    """

    def __init__(self, text: str) -> None:
        self.tokens: list[CppToken] = []
        self.macros: list[Extent] = []
        self._depth = _BracketDepth()
        self._conditionals: list[_Conditional] = []
        for tokens, last_line in _logical_lines(text):
            if tokens[0].text == "#":
                self._read_directive([token.text for token in tokens[1:]], tokens[0].line, last_line)
            else:
                self.tokens += tokens
                self._depth = self._depth.after(tokens)
        self._closers = _pair_brackets(self.tokens)
        self._first_column_closers = [
            index for index, token in enumerate(self.tokens) if token.text == "}" and token.is_in_first_column
        ]

    def text_at(self, index: int) -> str:
        """Return a token's text, which is empty past the end of the file."""
        return self.tokens[index].text if index < len(self.tokens) else ""

    def group_end(self, index: int) -> int:
        """Return the index of the bracket that closes the one at `index`. Any other token closes itself."""
        return self._closers.get(index, index)

    def body_end(self, index: int) -> int:
        """Return the index of the brace that ends the function whose body opens at `index`."""
        end = self._closers.get(index, len(self.tokens) - 1)
        if self._depth.braces == 0:
            return end
        # Macros can unbalance the braces, but few styles put an inner one in the first column.
        following = bisect_left(self._first_column_closers, index)
        return min([end, *self._first_column_closers[following : following + 1]])

    def lines(self, first: int, last: int) -> range:
        """Return the lines from one token to another."""
        return range(self.tokens[first].line, self.tokens[last].line + 1)

    def _read_directive(self, words: list[str], first_line: int, last_line: int) -> None:
        match words:
            case ["define", name, *_]:
                self.macros.append(Extent(name, range(first_line, last_line + 1)))
            case ["if" | "ifdef" | "ifndef", *condition]:
                self._conditionals.append(_Conditional(len(self.tokens), self._depth, condition == ["0"]))
            case ["elif" | "elifdef" | "elifndef" | "else", *_] if self._conditionals:
                self._end_branch(self._conditionals[-1])
            case ["endif", *_] if self._conditionals:
                self._end_branch(self._conditionals.pop())

    def _end_branch(self, conditional: _Conditional) -> None:
        """Keep or drop the branch that has just ended, and get ready for the next."""
        if self._depth != conditional.depth_before:
            if conditional.is_disabled or conditional.has_unbalanced_branch:
                del self.tokens[conditional.first_token :]
                self._depth = conditional.depth_before
            else:
                conditional.has_unbalanced_branch = True
        conditional.first_token, conditional.depth_before = len(self.tokens), self._depth
        conditional.is_disabled = False


def without_comments(text: str) -> str:
    """Return source with its comments blanked out."""
    return _COMMENT_OR_LITERAL.sub(lambda match: blank_out(match[0]) if match["comment"] else match[0], text)


def _logical_lines(text: str) -> Iterator[tuple[list[CppToken], int]]:
    """Yield the tokens of each line that has any, and the line on which it ends.

    A backslash, a comment or a raw string can carry a line on."""
    tokens: list[CppToken] = []
    line, line_start = 1, 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            if tokens:
                yield tokens, line
            tokens, line_start = [], match.end()
        elif not match["spacing"]:
            tokens.append(CppToken(token, line, match.start() == line_start))
        line += token.count("\n")
    if tokens:
        yield tokens, line


def _pair_brackets(tokens: list[CppToken]) -> dict[int, int]:
    """Return the index of each closing bracket, by that of its opener. Each kind is paired by itself."""
    closers = {}
    unclosed: dict[str, list[int]] = {opener: [] for opener in _OPENERS.values()}
    for index, token in enumerate(tokens):
        if token.text in unclosed:
            unclosed[token.text].append(index)
        elif token.text in _OPENERS and (openers := unclosed[_OPENERS[token.text]]):
            closers[openers.pop()] = index
    return closers
