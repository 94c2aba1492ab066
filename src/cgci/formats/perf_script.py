"""`perf script`: a heading for each sample, then its frames, leaf first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from cgci.formats.malformed import Malformed, quoted
from cgci.formats.source import Text
from cgci.formats.tally import Tally
from cgci.model.profile import Function, Profile

REMEDY = "Write the file again with `perf script` and its default fields."

_SAMPLES = "samples"
_HEADING = re.compile(
    r" \d++\.\d++:(?: ++(?P<period>\d{1,20})(?= +\S+:(?: |$)|$))?(?: ++(?P<event>\S+):(?= |$))?"
)
_FRAME = re.compile(r"\s*+[0-9a-f]++ (.+)")
_OFFSET = re.compile(r"\+0x[0-9a-f]+$")
_SOURCE_LINE = re.compile(r"  \S.*(?::\d+|\])(?: \(inlined\))?")  # from `-F +srcline`
_UNKNOWN = Function("", "", "")


@dataclass(slots=True)
class _Sample:
    event: str
    weight: int
    place: Function  # where the heading says it was, for a sample without a stack
    frames: list[Function] = field(default_factory=list)


def parse(text: Text, detailed: bool) -> Profile:
    tally = Tally(keep_stacks=detailed)
    for sample in _samples(text):
        tally.add(tuple(reversed(sample.frames)) or (sample.place,), sample.event, sample.weight)
    if not tally.events:
        raise Malformed("there are no samples", "Record a longer run.")
    profile = tally.profile()
    if len(profile.events) == 1 and profile.events[0].endswith(_SAMPLES):
        profile.events = [_SAMPLES]  # what collapsed stacks count too
    return profile


def _samples(text: Text) -> Iterator[_Sample]:
    sample = None
    for line in text:
        if not line or line.startswith("#"):
            continue
        if text.is_cut and not line.endswith(")"):
            raise Malformed("the file is cut short")
        if not line.startswith("\t") and (heading := _HEADING.search(line)):
            if sample:
                yield sample
            sample = _sample(heading["event"] or "", heading["period"], line[heading.end() :])
        elif sample and (frame := _frame(line)):
            sample.frames.append(frame)
        elif not (sample and _SOURCE_LINE.fullmatch(line)):
            raise Malformed(f"{quoted(line)} is neither a heading with a time, nor a frame under one")
    if sample:
        yield sample


def _sample(event: str, period: str | None, rest: str) -> _Sample:
    place = _frame(rest) or _UNKNOWN
    if period:
        return _Sample(event or "period", int(period), place)
    # A count of samples must not pass for a count of the event.
    return _Sample(f"{event} {_SAMPLES}".strip(), 1, place)


@lru_cache(maxsize=2**14)
def _frame(line: str) -> Function | None:
    match = _FRAME.fullmatch(line) if line.startswith((" ", "\t")) else None
    if not match:
        return None
    symbol, module = match[1].replace(" (deleted))", ")"), ""
    if symbol.endswith(")") and " (" in symbol:
        symbol, _, module = symbol[:-1].rpartition(" (")
    symbol = _OFFSET.sub("", symbol)
    return Function(
        "" if module in ("[unknown]", "inlined") else module, "", "" if symbol == "[unknown]" else symbol
    )
