"""Write the notes that say what is wrong with a run's builds, and which build flags would fix it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, Flag, auto
from typing import NamedTuple

_MOST_NAMED = 3  # binaries in one note; any others are only counted


class Flaw(Flag):
    """Names what a binary lacks for a useful measurement."""

    UNOPTIMISED = auto()
    NO_DEBUG_INFO = auto()
    STRIPPED = auto()


@dataclass(frozen=True)
class _FlagAdvice:
    """Says, in Markdown, how to turn on optimisation, debug information, or both."""

    optimise: str
    debug: str
    both: str


class Builder(Enum):
    """Names the tool that built a binary. Its value is the advice for that tool's users."""

    CARGO = _FlagAdvice(
        optimise="`--release`, and no `opt-level = 0`",
        debug="`CARGO_PROFILE_RELEASE_DEBUG=true`, or `debug = true` in the profile",
        both="`--release` and `CARGO_PROFILE_RELEASE_DEBUG=true`",
    )
    RUSTC = _FlagAdvice(optimise="`-O`", debug="`-g`", both="`-O -g`")
    CMAKE = _FlagAdvice(
        optimise="`-DCMAKE_BUILD_TYPE=RelWithDebInfo`",
        debug="`-DCMAKE_BUILD_TYPE=RelWithDebInfo`",
        both="`-DCMAKE_BUILD_TYPE=RelWithDebInfo`",
    )
    MESON = _FlagAdvice(
        optimise="`--buildtype=debugoptimized`", debug="`-Ddebug=true`", both="`--buildtype=debugoptimized`"
    )
    BAZEL = _FlagAdvice(
        optimise="`-c opt`", debug="`--copt=-g --strip=never`", both="`-c opt --copt=-g --strip=never`"
    )
    COMPILER = _FlagAdvice(optimise="`-O2`", debug="`-g`", both="`-O2 -g`")


class FlawedBinary(NamedTuple):
    """Records one flaw of one program or library."""

    binary: str
    builder: Builder
    flaw: Flaw
    side: str = ""  # empty, unless the other side ran and is free of the flaw


def notes(findings: Iterable[FlawedBinary]) -> list[str]:
    """Return one note for each group of binaries that need the same fix."""
    # Benchmarks may disagree on which side has a flaw. A side is named only if they all name it.
    sides_by_flaw: dict[tuple[str, Builder, Flaw], set[str]] = defaultdict(set)
    for binary, builder, flaw, side in findings:
        sides_by_flaw[binary, builder, flaw].add(side)

    flaws_by_binary: dict[tuple[str, Builder, str], Flaw] = defaultdict(lambda: Flaw(0))
    for (binary, builder, flaw), sides in sides_by_flaw.items():
        side = sides.pop() if len(sides) == 1 else ""
        flaws_by_binary[binary, builder, side] |= flaw

    binaries_by_fix = defaultdict(list)
    for (binary, builder, side), flaws in flaws_by_binary.items():
        binaries_by_fix[builder, flaws, side].append(binary)
    return sorted(
        _note(sorted(binaries), builder, flaws, side)
        for (builder, flaws, side), binaries in binaries_by_fix.items()
    )


def _note(binaries: list[str], builder: Builder, flaws: Flaw, side: str) -> str:
    """Return two sentences: what the binaries lack and why that matters, then how to build them."""
    subject = ", ".join(f"`{binary}`" for binary in binaries[:_MOST_NAMED])
    if len(binaries) > _MOST_NAMED:
        subject += f" and {len(binaries) - _MOST_NAMED:,} more"
    if side:
        subject = f"On {side} only, {subject}"

    missing, consequences = [], []
    if Flaw.UNOPTIMISED in flaws:
        missing.append("optimisation")
        consequences.append("the counts say little about a release build")
    if Flaw.STRIPPED in flaws:
        missing.append("symbols")
        consequences.append("a cause can have no function")
    elif Flaw.NO_DEBUG_INFO in flaws:
        missing.append("debug information")
        consequences.append("a cause can have no line")
    return (
        f"{subject} ran code that was built with no {' and no '.join(missing)}, "
        f"so {', and '.join(consequences)}. Build with {_advice(builder, flaws)}."
    )


def _advice(builder: Builder, flaws: Flaw) -> str:
    """Return the builder's flags that would fix all of `flaws`."""
    if Flaw.NO_DEBUG_INFO not in flaws and Flaw.STRIPPED not in flaws:
        return builder.value.optimise
    flags = builder.value.both if Flaw.UNOPTIMISED in flaws else builder.value.debug
    return f"{flags}, and do not strip it" if Flaw.STRIPPED in flaws else flags
