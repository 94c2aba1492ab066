"""Outline Rust source with tree-sitter.

The grammar leaves a macro's arguments and body as bare tokens, though many functions are written there.
Those are found from the tokens: `fn`, a name, and then a block."""

from collections.abc import Iterator
from itertools import pairwise

import tree_sitter
import tree_sitter_rust
from tree_sitter import Node

from cgci.languages.outline import Extent, Outline, blank_out

_GRAMMAR = tree_sitter.Language(tree_sitter_rust.language())

_CHUNK = 4096  # bytes handed to the parser at a time
_MOST_PASSES = 200  # over a file; sound source needs a dozen at most

# These are kinds of node, as the grammar names them.
_COMMENTS = {"line_comment", "block_comment"}
_LOOPS = {"for_expression", "while_expression", "loop_expression"}
_CONSTANTS = {"const_item", "static_item", "type_item", "enum_variant"}
_MACRO_TEXT = {"token_tree", "token_repetition"}
_NAMES = {"identifier", "metavariable"}


class RustOutline(Outline):
    """Reads the whole file at once, so that its syntax tree need not stay in memory."""

    def __init__(self, text: str) -> None:
        source = text.encode(errors="replace")
        self._loops: list[range] = []
        comments, functions, constants, macros = [], [], [], []
        for node, first in _walk(_parse(source)):
            kind = node.type
            if kind in _COMMENTS:
                comments.append(node)
            elif kind in _LOOPS:
                self._loops.append(_lines(node, node))
            elif kind == "function_item":
                functions.append(Extent(_name(node, source), _lines(first, node)))
            elif kind == "macro_definition":
                macros.append(Extent(_name(node, source), _lines(node, node)))
            elif kind in _CONSTANTS and (kind != "enum_variant" or node.child_by_field_name("value")):
                constants.append(Extent(_name(node, source), _lines(node, node)))
            elif kind in _MACRO_TEXT:
                for tokens in _split_items(node):
                    functions += _function_in(tokens, source)
                    constants += _constant_in(tokens, source)
        self._lines = _without_comments(source, comments).split("\n")
        self._functions = _outermost(functions)
        in_functions = {line for function in self._functions for line in function.lines}
        self._constants = macros + [each for each in constants if each.lines.start not in in_functions]

    @property
    def lines(self) -> list[str]:
        return self._lines

    @property
    def functions(self) -> list[Extent]:
        return self._functions

    @property
    def constants(self) -> list[Extent]:
        return self._constants

    @property
    def loops(self) -> list[range]:
        return self._loops


def _parse(source: bytes) -> Node:
    """Return the root of a file's syntax tree, which stops short if the parser keeps reading the same text.

    It reads to the end of the file for each raw string that is never closed, which could take minutes."""
    reads_left = _MOST_PASSES * (len(source) // _CHUNK + 1)

    def read(offset: int, _point: tree_sitter.Point) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return source[offset : offset + _CHUNK] if reads_left >= 0 else b""

    return tree_sitter.Parser(_GRAMMAR).parse(read).root_node  # Threads cannot share a parser.


def _walk(root: Node) -> Iterator[tuple[Node, Node]]:
    """Yield each named node in order, with the first of the attributes before it, or else with itself.

    This does not recurse, since source can nest deeper than Python's stack."""
    pending = [(root, root)]
    while pending:
        node, first = pending.pop()
        yield node, first
        children, first_attribute = [], None
        for child in node.named_children:
            children.append((child, first_attribute or child))
            if child.type == "attribute_item":
                first_attribute = first_attribute or child
            elif child.type not in _COMMENTS:
                first_attribute = None
        pending += reversed(children)


def _split_items(macro_text: Node) -> Iterator[list[Node]]:
    """Yield the runs of tokens that end in a semicolon or a block. A group in brackets is one token."""
    tokens = []
    opener_length = 2 if macro_text.type == "token_repetition" else 1  # `$(`, or a bracket
    for token in macro_text.children[opener_length:]:
        if token.type not in _COMMENTS:
            tokens.append(token)
        if token.type == ";" or _is_block(token):
            yield tokens
            tokens = []


def _function_in(tokens: list[Node], source: bytes) -> list[Extent]:
    """Return the function that a run of a macro's tokens defines, if it defines one."""
    if _is_block(tokens[-1]):
        for keyword, name in pairwise(tokens):
            if keyword.type == "fn" and name.type in _NAMES:
                return [Extent(_text(name, source), _lines(tokens[0], tokens[-1]))]
    return []


def _constant_in(tokens: list[Node], source: bytes) -> list[Extent]:
    """Return the constant that a run of a macro's tokens defines, as in `static ref NAME: T = value;`."""
    is_constant = False
    for name, following in pairwise(tokens):
        if name.type == "fn":
            break
        is_constant = is_constant or name.type in ("const", "static")
        if is_constant and name.type == "identifier" and following.type == ":":
            return [Extent(_text(name, source), _lines(name, tokens[-1]))]
    return []


def _is_block(token: Node) -> bool:
    opener = token.child(0) if token.type == "token_tree" else None
    return opener is not None and opener.type == "{"


def _outermost(functions: list[Extent]) -> list[Extent]:
    """Return the functions in order, without those that lie inside another."""
    outermost: list[Extent] = []
    for function in sorted(functions, key=lambda function: function.lines.start):
        if not outermost or function.lines.stop > outermost[-1].lines.stop:
            outermost.append(function)
    return outermost


def _without_comments(source: bytes, comments: list[Node]) -> str:
    pieces, position = [], 0
    for comment in comments:
        pieces += [source[position : comment.start_byte].decode(), blank_out(_text(comment, source))]
        position = comment.end_byte
    return "".join([*pieces, source[position:].decode()])


def _lines(first: Node, last: Node) -> range:
    (first_row, _), (last_row, _) = first.start_point, last.end_point
    return range(first_row + 1, last_row + 2)


def _name(item: Node, source: bytes) -> str:
    name = item.child_by_field_name("name")
    return _text(name, source) if name else ""


def _text(node: Node, source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode()
