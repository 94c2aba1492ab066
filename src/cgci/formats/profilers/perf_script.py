"""Reads `perf script`, in which each of perf's samples is a record: a heading, then frames, leaf first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from cgci.formats.malformed import Malformed, quoted
from cgci.formats.profile_builder import ProfileBuilder
from cgci.formats.streams import NumberedLines
from cgci.model.profile import Function, Profile

REMEDY = "Write the file again with `perf script` and its default fields."

_SAMPLES = "samples"
# A heading has a time, which may be followed by a period and an event: ` 12.345678: 250000 cycles:`.
_HEADING = re.compile(
    r" \d++\.\d++:(?: ++(?P<period>\d{1,20})(?= +\S+:(?: |$)|$))?(?: ++(?P<event>\S+):(?= |$))?"
)
_FRAME = re.compile(r"\s*+[0-9a-f]++ (.+)")
_OFFSET = re.compile(r"\+0x[0-9a-f]+$")
_SOURCE_LINE = re.compile(r"  \S.*(?::\d+|\])(?: \(inlined\))?")  # `-F +srcline` adds these.
_UNKNOWN_FUNCTION = Function(object="", file="", name="")
_CACHED_FRAMES = 2**14  # The same lines come back in stack after stack.


@dataclass(slots=True)
class _PerfRecord:
    """Holds one of perf's samples."""

    event: str
    weight: int
    heading_function: Function  # stands in for the stack of a record that has no frames
    frames: list[Function] = field(default_factory=list)


def parse(text: NumberedLines, detailed: bool) -> Profile:
    """Return each function's self cost and, if `detailed`, the stacks and the calls in them."""
    builder = ProfileBuilder(keep_stacks=detailed)
    for record in _read_records(text):
        stack = tuple(reversed(record.frames)) or (record.heading_function,)
        builder.add(stack, record.event, record.weight)
    profile = builder.build()
    if not profile.events:
        raise Malformed("there are no samples", "Record a longer run.")
    if len(profile.events) == 1 and profile.events[0].endswith(_SAMPLES):
        profile.events = [_SAMPLES]  # Collapsed stacks count this event too, so the two can be compared.
    return profile


def _read_records(text: NumberedLines) -> Iterator[_PerfRecord]:
    record = None
    for line in text:
        if not line or line.startswith("#"):
            continue
        if text.is_cut and not line.endswith(")"):
            raise Malformed("the file is cut short")
        if not line.startswith("\t") and (heading := _HEADING.search(line)):
            if record:
                yield record
            record = _start_record(heading)
        elif record and (frame := _parse_frame(line)):
            record.frames.append(frame)
        elif not (record and _SOURCE_LINE.fullmatch(line)):
            raise Malformed(f"{quoted(line)} is neither a heading with a time, nor a frame under one")
    if record:
        yield record


def _start_record(heading: re.Match[str]) -> _PerfRecord:
    """Return the record that a heading describes, weighted by its period if it has one."""
    event = heading["event"] or ""
    function = _parse_frame(heading.string[heading.end() :]) or _UNKNOWN_FUNCTION
    if heading["period"]:
        return _PerfRecord(event or "period", weight=int(heading["period"]), heading_function=function)
    # A count of perf's samples must not pass for a count of the event.
    return _PerfRecord(f"{event} {_SAMPLES}".strip(), weight=1, heading_function=function)


@lru_cache(maxsize=_CACHED_FRAMES)
def _parse_frame(line: str) -> Function | None:
    """Return the function in a line such as ` 4005d0 main+0x10 (/bin/app)`, or None if it is no frame."""
    frame = _FRAME.fullmatch(line) if line.startswith((" ", "\t")) else None
    if not frame:
        return None
    symbol = frame[1].replace(" (deleted))", ")")
    module = ""
    if symbol.endswith(")") and " (" in symbol:
        symbol, _, module = symbol.removesuffix(")").rpartition(" (")
    symbol = _OFFSET.sub("", symbol)
    return Function(
        object="" if module in ("[unknown]", "inlined") else module,
        file="",
        name="" if symbol == "[unknown]" else symbol,
    )
