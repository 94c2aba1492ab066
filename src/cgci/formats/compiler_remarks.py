"""Reads, from a build's log, which loops GCC or Clang says it vectorised."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

REMARK_FLAGS = re.compile(r"-fopt-info|-Rpass=")  # These make a compiler print its remarks.

_COLOUR = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")
# This must not match "basic block part vectorized", nor Clang's "interleaved loop", which is still scalar.
_REMARK = re.compile(
    rb":(?P<line>\d+):(?:\d+:)? "
    rb"(?:(?:optimized|note): +loop vectorized|(?:remark: )?vectorized loop)(?!.*width: 1,)"
)


class Remark(NamedTuple):
    """Says where a loop was vectorised."""

    path: str  # relative to the folder in which the compiler ran, which the log need not give
    line: int

    def may_be_in(self, file: str, root: str) -> bool:
        """Return whether the remark's path could mean `file`, which is relative to `root`."""
        return f"/{root}/{file}".endswith(f"/{self.path}")


def vectorised_loops(log: Iterable[bytes]) -> list[Remark]:
    """Return a remark for each vectorised loop in the log.

    A loop comes once for each copy of it: a template's instances, inlined calls and GCC's epilogues.
    """
    remarks = []
    for coloured_line in log:
        if b"vectorized" not in coloured_line:
            continue
        line = _COLOUR.sub(b"", coloured_line)
        if remark := _REMARK.search(line):
            remarks.append(Remark(_path_at_end(line[: remark.start()]), int(remark["line"])))
    return remarks


def _path_at_end(text: bytes) -> str:
    """Return the path with which the text ends, normalised and without any leading `../`."""
    # A progress line, or the name of a tool that relays the compiler's output, may come first.
    path = re.split(rb"\r|: ", text)[-1].strip().decode(errors="replace")
    return re.sub(r"^(\.\./)+", "", posixpath.normpath(path))
