"""Spell functions and files the same way in every build."""

import posixpath
import re
from functools import cache

UNNAMED = "(no symbol)"

_CLONE = (
    r"\.(?:part|isra|constprop|cold|llvm|lto_priv|localalias|specialized|argprom|argelim|__uniq)(?:\.\d+)*"
)
_DECORATION = re.compile(
    rf" \[clone [^\]]*\]|(?:{_CLONE})+(?!\w)| \(\.llvm\.\d+\)"
    r"|@@?[A-Z]+[A-Z_]*_[\d.]+\w*|::h[0-9a-f]{16}\b"
)
_ADDRESS = re.compile(r"0x[0-9a-fA-F]+|")
_BUILD_HASH = re.compile(r"-[0-9a-f]{16}(?=\.|$)|(?<=\.so)(\.\d+)+$")
_OPERATOR = re.compile(r"operator(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?| ?(?:new|delete)(?:\[\])?| [\w:]+)")
_RUST_STANDARD_MODULES = re.compile(r"^(core|alloc)(::[a-z_0-9]+)*::(?=[A-Z])")
_CONTEXT_MARK = re.compile(r"'(?<=[^\s&<]')(?=\S)")
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}


@cache
def fold(name: str) -> str:
    """Without what compilers and profilers add: clone suffixes, versions, hashes, recursion, callers."""
    return _undecorated(_without_callers(name) if "'" in name else name)


@cache
def _undecorated(name: str) -> str:
    name = _DECORATION.sub("", name)
    return UNNAMED if _ADDRESS.fullmatch(name) else name


def as_called(name: str) -> str:
    """A library function as source names it. A call to memcpy may reach `__memcpy_avx_unaligned_erms`."""
    name = _RUST_STANDARD_MODULES.sub("", name)
    return re.sub(r"^__(\w+?)_(avx|sse|ssse|evex|erms|fma|generic|aarch64)\w*$", r"\1", name)


@cache
def object_name(path: str) -> str:
    """Without its folder, Cargo's hash or a library's version."""
    return _BUILD_HASH.sub("", posixpath.basename(path))


@cache
def relative(path: str, root: str) -> str:
    """From `root` if it is inside. A leading dot is kept: it marks the source of a distribution's library."""
    # Bazel compiles as if from this folder, which mirrors the tree.
    tidy = posixpath.normpath(path).removeprefix("/proc/self/cwd/") if path else ""
    if path.startswith("./") and not tidy.startswith("../"):
        return f"./{tidy}"
    return tidy.removeprefix(f"{root}/") if root else tidy


@cache
def is_inside(path: str) -> bool:
    """For a path that `relative` gave."""
    return bool(path) and not path.startswith(("/", "./", "../"))


@cache
def shorten(name: str) -> str:
    """The qualified name alone: no return type, template arguments or parameters."""
    if name.isidentifier() or (name.startswith("(") and not name.startswith("(anonymous namespace)")):
        return name
    pieces = _split_brackets(name.replace("(anonymous namespace)::", ""))
    short = ""
    for piece in pieces:
        if piece.startswith("<") and (not short or (short.endswith("::") and piece.startswith("<impl "))):
            short = _rust_type(piece[1:-1])
        elif piece.startswith("{"):
            short += "{" + re.sub(r"[(#].*|}$", "", piece[1:]) + "}"
        elif piece.startswith("operator") or piece[0] not in _CLOSERS:
            short += piece
        elif piece.startswith("("):
            short += "\0"
    # What follows the parameters is a qualifier or a local name. What precedes the name is its return type.
    head, *rest = re.sub(r"^decltype ?\0 ?", "", short).split("\0")
    local = "".join(part[part.index("::") :] for part in rest if "::" in part)
    if rest:
        head = re.sub(r"^.*(?<!operator)[ ][*&]*(?=\S)", "", head.strip())
    return re.sub(r"::(?=::|$)|(?<=std)::__(cxx11|1)(?=::)", "", head + local).strip() or name


def last_word(name: str) -> str:
    """Of a name that `shorten` gave: what its definition in the source is called."""
    return name.rpartition("::")[2]


def for_display(name: str) -> str:
    """Short, and quick to make even from a name of any length, as a file from outside may hold."""
    return shorten(name[:2000])


def _without_callers(name: str) -> str:
    """Callgrind spells a context `callee'2'caller'its caller`. A name's own apostrophes are in brackets."""
    for mark in _CONTEXT_MARK.finditer(name):
        if _is_balanced(own := name[: mark.start()]):
            return own
    return name


@cache
def _is_balanced(name: str) -> bool:
    plain = _OPERATOR.sub("", name).replace("->", "")
    return all(plain.count(opener) == plain.count(closer) for opener, closer in _CLOSERS.items())


def _rust_type(inside: str) -> str:
    """`Type as Trait` and `impl Trait for Type` both give the type."""
    outer = "".join(piece for piece in _split_brackets(inside) if not piece.startswith("<"))
    return outer.rpartition(" for ")[2].partition(" as ")[0].removeprefix("impl ")


def _split_brackets(name: str) -> list[str]:
    """Plain text, operator names and outermost bracketed groups, in order."""
    pieces: list[str] = []
    closers: list[str] = []
    for token in re.findall(rf"{_OPERATOR.pattern}|->|\w+|.", name, re.DOTALL):
        if closers:
            pieces[-1] += token
        else:
            pieces.append(token)
        if token in _CLOSERS:
            closers.append(_CLOSERS[token])
        elif closers and token == closers[-1]:
            closers.pop()
    return pieces
