"""The loops that GCC or Clang says it vectorised, from a build's log."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

_COLOUR = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")
# Not "basic block part vectorized", nor Clang's "interleaved loop", which is still scalar.
_REMARK = re.compile(
    rb":(\d+):(?:\d+:)? (?:(?:optimized|note): +loop vectorized|(?:remark: )?vectorized loop)(?!.*width: 1,)"
)
FLAGS = re.compile(r"-fopt-info|-Rpass=")


class Remark(NamedTuple):
    path: str  # from the compiler's folder, which the log need not give
    line: int

    def may_be_in(self, file: str, root: str) -> bool:
        """`file` is from `root`."""
        return f"/{root}/{file}".endswith(f"/{self.path}")


def vectorised_loops(log: Iterable[bytes]) -> list[Remark]:
    """A loop comes once for each copy: instances, inlined calls and GCC's epilogues."""
    remarks = []
    for coloured in log:
        if b"vectorized" in coloured and (found := _REMARK.search(line := _COLOUR.sub(b"", coloured))):
            # A progress line, or a tool that relays the compiler's output, may come first.
            path = re.split(rb"\r|: ", line[: found.start()])[-1].strip().decode(errors="replace")
            remarks.append(Remark(re.sub(r"^(\.\./)+", "", posixpath.normpath(path)), int(found[1])))
    return remarks
