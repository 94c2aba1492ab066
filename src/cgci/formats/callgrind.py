"""The Callgrind format, and Cachegrind's dialect of it, read a line at a time."""

import gc
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from cgci.formats import limits
from cgci.formats.callgrind_events import Formulas, event_names
from cgci.formats.callgrind_lines import (
    CALLEE,
    CALLEE_FILE,
    CALLEE_OBJECT,
    CALLS,
    COST,
    FILE,
    HEADER,
    INLINED,
    JUMP,
    NAME,
    NOTHING,
    OBJECT,
    RESUMED,
    Decoder,
    number,
    packed_costs,
)
from cgci.formats.malformed import Malformed
from cgci.model.lanes import LANE
from cgci.model.profile import Code, Function, Profile

_REMEDY = "Check that this is a whole Callgrind or Cachegrind file, or profile the program again."
_BATCH = 1000  # places
_JUMPED = -1  # in place of a count of calls

_Spelling = tuple[str, str, str]  # a function's object, file and name


def parse(lines: Iterable[bytes], origin: str, *, detailed: bool = False, addresses: bool = True) -> Profile:
    """Self cost per function; if `detailed`, also per site and per call. The parts of a file are added up.

    Without `addresses`, the instructions of a line are one site.
    """
    parser = _Parser(detailed, addresses)
    try:
        with _collector_paused():
            return parser.read(enumerate(lines, 1))
    except Malformed as error:
        raise error.located(origin, parser.line, _REMEDY) from None


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A profile has no cycles, and searching its growing tables for them takes a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _Functions(dict[_Spelling, Function]):
    """One object for a function, however many sites and calls name it."""

    def __missing__(self, spelling: _Spelling) -> Function:
        function = tuple.__new__(Function, spelling)  # twice as quick as its own constructor
        self[function] = function
        return function


class _Part:
    """The costs under one `events:` line. They gather in `places`, and move to the profile in batches."""

    def __init__(self, events: list[str], detailed: bool) -> None:
        self.profile = Profile(events)
        self.width = len(events)
        self.detailed = detailed
        # By a function's object, file and name, and the file of its code.
        self.places: dict[tuple[str, str, str, str], Code] = defaultdict(lambda: ({}, {}))
        self.functions = _Functions()
        self.self_costs: dict[Function, int] = {}
        self.reopen()

    def reopen(self) -> None:
        """Parts with the same events share their tables."""
        self.total = 0
        self.has_calls = self.is_closed = False

    def flush(self) -> None:
        for place, code in self.places.items():
            costs, calls = code
            if costs or calls:
                function = self.functions[place[:3]]
                if costs:
                    own = sum(costs.values())
                    self.total += own
                    self.self_costs[function] = self.self_costs.get(function, 0) + own
                if self.detailed:
                    self.profile.add_code((function, place[3]), code)
        self.places.clear()

    def finish(self) -> Profile:
        self.flush()
        self.profile.self_costs = {f: self.profile.unpacked(own) for f, own in self.self_costs.items()}
        return self.profile


class _Parser:
    def __init__(self, detailed: bool, addresses: bool) -> None:
        self.detailed = detailed
        tracked = {b"line": 0, b"instr": LANE} if addresses else {b"line": 0}
        self.decoder = Decoder(tracked if detailed else {})
        self.formulas = Formulas()
        self.header: dict[bytes, bytes] = {}
        self.line = 0

    def read(self, lines: Iterator[tuple[int, bytes]]) -> Profile:
        events = self.read_part(_Part([], self.detailed), lines)
        if not events:
            raise Malformed("there is no `events:` line")
        whole = None
        while events:
            part = _Part(events, self.detailed)
            self.decoder.expect(self.decoder.positions, len(events))
            while events == part.profile.events:
                part.reopen()
                events = self.read_part(part, lines)
                if not part.is_closed and (key := self.closing_key(part)):
                    raise Malformed(
                        f"the closing `{key.decode()}:` line is missing, so the file is cut short"
                    )
                part.flush()
            if whole:
                whole.absorb(part.finish())
                limits.check_events(len(whole.events))
            else:
                whole = part.finish()
        assert whole
        self.formulas.apply(whole)
        return whole

    def read_part(self, part: _Part, lines: Iterator[tuple[int, bytes]]) -> list[str] | None:
        """Returns the next part's events. This runs for every line, so its state is in local variables."""
        known, decode = self.decoder.known.get, self.decoder.decode
        places, functions, detailed = part.places, part.functions, self.detailed
        in_object = function_file = file = name = callee = ""
        callee_object = callee_file = None
        count = None  # of the calls that the next cost line belongs to
        seen_fl = False
        position, at_line = 0, self.line
        costs, calls = places[in_object, function_file, name, file]
        events = None
        try:
            for at_line, line in lines:
                kind, value, move, cost = known(line) or decode(line)
                if kind == COST:
                    position = (position & value) + move if value else move
                    if count is None:
                        costs[position] = costs.get(position, 0) + cost
                        continue
                    if count != _JUMPED:
                        if detailed:
                            called = (
                                in_object if callee_object is None else callee_object,
                                file if callee_file is None else callee_file,
                                callee,
                            )
                            call = position, functions[called]
                            calls[call] = calls.get(call, 0) + (cost << LANE) + count
                        callee_object = callee_file = None  # they last for one call
                    count = None
                elif kind == CALLS:
                    count, part.has_calls = value, True
                elif kind == CALLEE:
                    callee = value
                elif kind == CALLEE_FILE:
                    callee_file = value
                elif kind == CALLEE_OBJECT:
                    callee_object = value
                elif kind == JUMP:
                    count = _JUMPED
                elif kind == HEADER:
                    if events := self.read_header(part, value, move, at_line):
                        break
                    costs, calls = places[in_object, function_file, name, file]  # totals flush them
                elif kind != NOTHING:
                    if kind == NAME:
                        name, file = value, function_file
                    elif kind == OBJECT:
                        in_object = value
                    elif kind == RESUMED or (kind == INLINED and seen_fl):
                        file = value
                    else:  # one Python writer says fi for fl
                        file = function_file = value
                        seen_fl |= kind == FILE
                    if len(places) > _BATCH:
                        part.flush()
                    costs, calls = places[in_object, function_file, name, file]
        finally:
            self.line = at_line
        if count not in (None, _JUMPED):
            raise Malformed("a call has no cost line, so the file is cut short")
        return events

    def read_header(self, part: _Part, key: bytes, value: bytes, line: int) -> list[str] | None:
        """Returns the events, if this line starts a part."""
        if key == b"events":
            return event_names(value.decode(errors="replace"))
        if key == b"event":
            self.formulas.read(value.decode(errors="replace"), line)
        elif key == b"positions":
            positions = value.split()
            if not 0 < len(set(positions)) == len(positions) <= 3:
                raise Malformed("`positions:` must name one to three of instr, bb and line")
            self.decoder.expect(positions, part.width)
        elif key == b"version" and number(value.partition(b".")[0]) > 1:
            raise Malformed("this version of the format is newer than cgci knows")
        elif part.width and key in (b"totals", self.closing_key(part)):
            part.flush()
            if packed_costs(value.split()[: part.width], part.width) != part.total:
                raise Malformed(f"the costs do not add up to the `{key.decode()}:` line")
            part.is_closed = True
        if key in (b"cmd", b"creator", b"version", b"positions"):
            self.header[key] = value
        return None

    def closing_key(self, part: _Part) -> bytes | None:
        """The line with which this writer ends a part and states its exact totals. Only valgrind has one."""
        if self.header.get(b"creator", b"").startswith(b"callgrind"):
            return b"totals"
        is_cachegrind = self.header.keys() == {b"cmd"} and not part.has_calls
        return b"summary" if is_cachegrind else None
