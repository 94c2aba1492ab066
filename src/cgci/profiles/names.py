"""Spell functions and files the same way in every build.

What is special to one language comes from its module in `cgci.languages`."""

import posixpath
import re
from functools import cache

from cgci.languages import c_cpp, rust
from cgci.languages.registry import LANGUAGES, combined_pattern

UNNAMED = "(no symbol)"

_LONGEST_DISPLAYED = 2000  # characters read of a name, since a file from outside may hold one of any length
_LIBRARY_VERSION = r"(?<=\.so)(\.\d+)+$"
_DECORATION = combined_pattern(lambda language: language.decoration_patterns)
_BINARY_DECORATION = combined_pattern(lambda language: language.binary_decoration_patterns, _LIBRARY_VERSION)
_ADDRESS_OR_NOTHING = re.compile(r"0x[0-9a-fA-F]+|")
_CONTEXT_MARK = re.compile(r"'(?<=[^\s&<]')(?=\S)")
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}


@cache
def fold(name: str) -> str:
    """Remove what compilers and profilers add: clone suffixes, versions, hashes, recursion and callers."""
    return _without_decorations(_without_callers(name) if "'" in name else name)


def as_called(name: str) -> str:
    """Return a library function's short name as the source that calls it would spell it."""
    for language in LANGUAGES:
        name = language.name_as_called(name)
    return name


@cache
def object_name(path: str) -> str:
    """Return a binary's name without its folder, Cargo's hash or a library's version."""
    return _BINARY_DECORATION.sub("", posixpath.basename(path))


@cache
def relative(path: str, root: str) -> str:
    """Return a path from `root`, if it is inside.

    A leading dot is kept: it marks the source of a distribution's library."""
    # Bazel compiles as if from this folder, which mirrors the tree.
    tidy = posixpath.normpath(path).removeprefix("/proc/self/cwd/") if path else ""
    if path.startswith("./") and not tidy.startswith("../"):
        return f"./{tidy}"
    return tidy.removeprefix(f"{root}/") if root else tidy


@cache
def is_inside(path: str) -> bool:
    """Tell whether a path that `relative` gave is inside the root."""
    return bool(path) and not path.startswith(("/", "./", "../"))


@cache
def shorten(name: str) -> str:
    """Return the qualified name alone, with no return type, template arguments or parameters."""
    is_label = name.startswith("(") and not name.startswith(c_cpp.ANONYMOUS_NAMESPACE)  # like (below main)
    if name.isidentifier() or is_label:
        return name
    short = ""
    for piece in _split_brackets(name.replace(f"{c_cpp.ANONYMOUS_NAMESPACE}::", "")):
        if piece.startswith("<") and rust.names_a_type(piece, preceding=short):
            short = rust.implementing_type(_without_angle_brackets(piece[1:-1]))
        elif piece.startswith("{"):  # A closure loses its parameters and its number.
            short += "{" + re.sub(r"[(#].*|}$", "", piece[1:]) + "}"
        elif piece.startswith("("):
            short += c_cpp.PARAMETERS
        elif piece[0] not in _CLOSERS:
            short += piece
    return c_cpp.strip_signature(short) or name


def last_word(name: str) -> str:
    """Return what a function's definition is called in the source, given the name from `shorten`."""
    return name.rpartition("::")[2]


def for_display(name: str) -> str:
    """Return a short name, quickly even if the whole one is very long."""
    return shorten(name[:_LONGEST_DISPLAYED])


@cache
def _without_decorations(name: str) -> str:
    name = _DECORATION.sub("", name)
    return UNNAMED if _ADDRESS_OR_NOTHING.fullmatch(name) else name


def _without_callers(name: str) -> str:
    """Return the callee from a context, which Callgrind spells `callee'2'caller'its caller`.

    An apostrophe that belongs to a name is always in brackets."""
    for mark in _CONTEXT_MARK.finditer(name):
        if _has_balanced_brackets(callee := name[: mark.start()]):
            return callee
    return name


@cache
def _has_balanced_brackets(name: str) -> bool:
    plain = c_cpp.OPERATOR.sub("", name).replace("->", "")
    return all(plain.count(opener) == plain.count(closer) for opener, closer in _CLOSERS.items())


def _without_angle_brackets(name: str) -> str:
    return "".join(piece for piece in _split_brackets(name) if not piece.startswith("<"))


def _split_brackets(name: str) -> list[str]:
    """Split a name into plain text, operator names and outermost bracketed groups, in order."""
    pieces: list[str] = []
    closers: list[str] = []
    for token in re.findall(rf"{c_cpp.OPERATOR.pattern}|->|\w+|.", name, re.DOTALL):
        if closers:
            pieces[-1] += token
        else:
            pieces.append(token)
        if token in _CLOSERS:
            closers.append(_CLOSERS[token])
        elif closers and token == closers[-1]:
            closers.pop()
    return pieces
