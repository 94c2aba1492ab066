"""What a compiler's flags amount to. The last of each kind wins."""

import re
from collections.abc import Sequence


def optimise(words: Sequence[str]) -> bool:
    levels = [word for word in words if word.startswith("-O")]
    return bool(levels) and levels[-1] not in ("-O0", "-Og")


def keep_debug_info(words: Sequence[str]) -> bool:
    levels = [word for word in words if re.fullmatch(r"-g((gdb|dwarf-?)?\d?|line-tables-only)", word)]
    return bool(levels) and levels[-1] != "-g0"


def lacking(words: Sequence[str]) -> list[str]:
    return [flag for flag, has in (("-O2", optimise), ("-g", keep_debug_info)) if not has(words)]


def stripping(name: str, link: Sequence[str]) -> list[str]:
    """A note, if one is due, since no later flag undoes these."""
    found = sorted({"-s", "-Wl,-s", "-Wl,--strip-all"}.intersection(link))
    return [f"`{name}` is linked with `{flag}`. Remove that, or no function can be named." for flag in found]
