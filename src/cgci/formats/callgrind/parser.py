"""Reads a whole Callgrind file: follows its headers, checks its totals and adds up its parts."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from cgci.formats import limits
from cgci.formats.callgrind.decoder import BatchDecoder, DecodedLines
from cgci.formats.callgrind.events import EventFormulas, event_names
from cgci.formats.callgrind.fields import parse_number
from cgci.formats.callgrind.keys import HeaderLine
from cgci.formats.callgrind.parts import PartAccumulator
from cgci.formats.malformed import Malformed
from cgci.model.profile import Profile

_REMEDY = "Check that this is a whole Callgrind or Cachegrind file, or profile the program again."
_NEWEST_VERSION = 1
_MAX_POSITIONS = 3  # The format has instr, bb and line.
_HEADERS_THAT_IDENTIFY_THE_WRITER = (b"cmd", b"creator", b"version", b"positions")


def parse(
    batches: Iterable[list[bytes]], origin: str, *, detailed: bool = False, addresses: bool = True
) -> Profile:
    """Return the self cost of each function and, if `detailed`, the cost of each site and call.

    `batches` are lists of the file's lines, and `origin` names it in errors. Its parts are added up.
    Without `addresses`, the instructions of a line are one site.
    """
    parser = _CallgrindParser(batches, detailed=detailed, addresses=addresses)
    try:
        with _garbage_collection_paused():
            return parser.read_file()
    except Malformed as error:
        raise error.located(origin, parser.decoder.line_number, _REMEDY) from None


@contextmanager
def _garbage_collection_paused() -> Iterator[None]:
    """Stop the search for reference cycles, which takes a third of the time. A profile has none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _CallgrindParser:
    """Reads one file, a part at a time."""

    def __init__(self, batches: Iterable[list[bytes]], *, detailed: bool, addresses: bool) -> None:
        wanted_positions = []
        if detailed:
            wanted_positions = [b"line", b"instr"] if addresses else [b"line"]
        self.decoder = BatchDecoder(wanted_positions)
        self._items = self.decoder.decode(batches)
        self._detailed = detailed
        self._formulas = EventFormulas()
        self._writer_headers: dict[bytes, bytes] = {}

    def read_file(self) -> Profile:
        """Return the sum of all the parts, with the events that formulas define."""
        # Whatever comes before the first `events:` line is read as a part that has no events.
        events = self._read_part(PartAccumulator([], self.decoder.keys, self._detailed))
        if not events:
            raise Malformed("there is no `events:` line")
        profile, events = self._read_parts_with(events)
        while events:
            more, events = self._read_parts_with(events)
            profile.absorb(more)
            limits.check_events(len(profile.events))
        self._formulas.apply(profile)
        return profile

    def _read_parts_with(self, events: list[str]) -> tuple[Profile, list[str] | None]:
        """Read parts for as long as they have these events. Return their sum, and the next part's events."""
        part = PartAccumulator(events, self.decoder.keys, self._detailed)
        self.decoder.event_count = len(events)
        next_events: list[str] | None = events
        while next_events == events:
            part.start_part()
            self.decoder.keys.start_part()
            next_events = self._read_part(part)
            if not part.is_closed and (key := self._closing_key(part)):
                raise Malformed(f"the closing `{key.decode()}:` line is missing, so the file is cut short")
        return part.profile(), next_events

    def _read_part(self, part: PartAccumulator) -> list[str] | None:
        """Read up to the next `events:` line, and return its events, or None at the end of the file."""
        next_events = None
        for item in self._items:
            if isinstance(item, DecodedLines):
                part.add(item)
            elif item.key == b"events":
                next_events = event_names(item.value.decode(errors="replace"))
                break
            else:
                self._read_header(item, part)
        if part.state.awaits_call_cost:
            raise Malformed("a call has no cost line, so the file is cut short")
        return next_events

    def _read_header(self, header: HeaderLine, part: PartAccumulator) -> None:
        """Act on any header but `events:`."""
        key, value = header.key, header.value
        if key == b"event":
            self._formulas.read(value.decode(errors="replace"), self.decoder.line_number)
        elif key == b"positions":
            self.decoder.positions = _position_names(value)
        elif key == b"version" and parse_number(value.partition(b".")[0]) > _NEWEST_VERSION:
            raise Malformed("this version of the format is newer than cgci knows")
        elif part.events and key in (b"totals", self._closing_key(part)):
            if _stated_totals(value, len(part.events)) != part.totals:
                raise Malformed(f"the costs do not add up to the `{key.decode()}:` line")
            part.is_closed = True
        if key in _HEADERS_THAT_IDENTIFY_THE_WRITER:
            self._writer_headers[key] = value

    def _closing_key(self, part: PartAccumulator) -> bytes | None:
        """Return the key of the line that ends a part and states its exact totals. Only valgrind has one."""
        if self._writer_headers.get(b"creator", b"").startswith(b"callgrind"):
            return b"totals"
        is_cachegrind = self._writer_headers.keys() == {b"cmd"} and not part.state.has_calls
        return b"summary" if is_cachegrind else None


def _position_names(value: bytes) -> list[bytes]:
    """Return the names in a `positions:` line."""
    names = value.split()
    if not 0 < len(names) <= _MAX_POSITIONS or len(set(names)) < len(names):
        raise Malformed("`positions:` must name one to three of instr, bb and line")
    return names


def _stated_totals(value: bytes, event_count: int) -> list[int]:
    """Return the costs in a closing line, with 0 for the events that it leaves out."""
    totals = [parse_number(field) for field in value.split()[:event_count]]
    return totals + [0] * (event_count - len(totals))
