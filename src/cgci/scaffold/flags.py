"""Work out what a compiler's or a linker's flags amount to. The last flag of each kind wins."""

import re
from collections.abc import Sequence

_DEBUG_LEVEL = re.compile(r"-g((gdb|dwarf-?)?\d?|line-tables-only)")
_STRIP_FLAGS = frozenset({"-s", "-Wl,-s", "-Wl,--strip-all"})


def is_optimised(flags: Sequence[str]) -> bool:
    """Return whether the flags ask for optimisation, beyond the little that suits a debugger."""
    levels = [flag for flag in flags if flag.startswith("-O")]
    return bool(levels) and levels[-1] not in ("-O0", "-Og")


def has_debug_info(flags: Sequence[str]) -> bool:
    """Return whether the flags ask for at least a table of source lines."""
    levels = [flag for flag in flags if _DEBUG_LEVEL.fullmatch(flag)]
    return bool(levels) and levels[-1] != "-g0"


def missing(flags: Sequence[str]) -> list[str]:
    """Return which of `-O2` and `-g` must be added for a build that is worth measuring."""
    needed = []
    if not is_optimised(flags):
        needed.append("-O2")
    if not has_debug_info(flags):
        needed.append("-g")
    return needed


def notes_on_stripping(program: str, link_flags: Sequence[str]) -> list[str]:
    """Return a note to the user for each flag that strips the symbols, since no later flag undoes it."""
    return [
        f"`{program}` is linked with `{flag}`. Remove that, or no function can be named."
        for flag in sorted(_STRIP_FLAGS.intersection(link_flags))
    ]
