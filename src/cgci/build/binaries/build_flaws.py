"""Say once what is wrong with a run's builds, and how their build system cures it."""

from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, Flag, auto
from typing import NamedTuple

_MOST_NAMED = 3


class Flaw(Flag):
    UNOPTIMISED = auto()
    NO_DEBUG_INFO = auto()
    STRIPPED = auto()


class Builder(Enum):
    """How each optimises, adds debug information, and does both."""

    CARGO = (
        "`--release`, and no `opt-level = 0`",
        "`CARGO_PROFILE_RELEASE_DEBUG=true`, or `debug = true` in the profile",
        "`--release` and `CARGO_PROFILE_RELEASE_DEBUG=true`",
    )
    RUSTC = ("`-O`", "`-g`", "`-O -g`")
    CMAKE = ("`-DCMAKE_BUILD_TYPE=RelWithDebInfo`",) * 3
    MESON = ("`--buildtype=debugoptimized`", "`-Ddebug=true`", "`--buildtype=debugoptimized`")
    BAZEL = ("`-c opt`", "`--copt=-g --strip=never`", "`-c opt --copt=-g --strip=never`")
    COMPILER = ("`-O2`", "`-g`", "`-O2 -g`")


class FlawedBinary(NamedTuple):
    binary: str
    builder: Builder
    flaw: Flaw
    side: str  # empty, unless the other side ran and is free of it


def notes(findings: Iterable[FlawedBinary]) -> list[str]:
    """One for all the binaries that need the same cure."""
    sides: dict[tuple[str, Builder, Flaw], set[str]] = defaultdict(set)
    for binary, builder, flaw, side in findings:
        sides[binary, builder, flaw].add(side)
    flaws: dict[tuple[str, Builder, str], Flaw] = defaultdict(lambda: Flaw(0))
    for (binary, builder, flaw), found in sides.items():
        flaws[binary, builder, found.pop() if len(found) == 1 else ""] |= flaw
    sharing = defaultdict(list)
    for (binary, builder, side), flaw in flaws.items():
        sharing[builder, flaw, side].append(binary)
    return sorted(_note(sorted(binaries), *alike) for alike, binaries in sharing.items())


def _note(binaries: list[str], builder: Builder, flaw: Flaw, side: str) -> str:
    optimise, debug, both = builder.value
    subject = ", ".join(f"`{binary}`" for binary in binaries[:_MOST_NAMED])
    if len(binaries) > _MOST_NAMED:
        subject += f" and {len(binaries) - _MOST_NAMED:,} more"
    lacks, harms, cure = [], [], optimise
    if Flaw.UNOPTIMISED in flaw:
        lacks.append("optimisation")
        harms.append("the counts say little about a release build")
    if flaw & (Flaw.NO_DEBUG_INFO | Flaw.STRIPPED):
        cure = both if lacks else debug
        lacks.append("symbols" if Flaw.STRIPPED in flaw else "debug information")
        harms.append(f"a cause can have no {'function' if Flaw.STRIPPED in flaw else 'line'}")
    return (
        f"{f'On {side} only, ' * bool(side)}{subject} ran code that was built "
        f"with no {' and no '.join(lacks)}, so {', and '.join(harms)}. "
        f"Build with {cure}{', and do not strip it' * (Flaw.STRIPPED in flaw)}."
    )
