"""A Callgrind file's parts, their headers and their totals."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import add
from typing import cast

import numpy as np

from cgci.formats import limits
from cgci.formats.callgrind.events import Formulas, event_names
from cgci.formats.callgrind.fields import number
from cgci.formats.callgrind.follower import Follower
from cgci.formats.callgrind.keys import Header, Keys
from cgci.formats.callgrind.steps import Reader, Steps
from cgci.formats.malformed import Malformed
from cgci.model.arrays import across, sums_by
from cgci.model.profile import Function, Profile
from cgci.model.rows import Pile

_REMEDY = "Check that this is a whole Callgrind or Cachegrind file, or profile the program again."


def parse(
    batches: Iterable[list[bytes]], origin: str, *, detailed: bool = False, addresses: bool = True
) -> Profile:
    """Self cost per function; if `detailed`, also per site and per call. The parts of a file are added up.

    `batches` are lists of its lines. Without `addresses`, the instructions of a line are one site.
    """
    parser = _Parser(detailed, addresses)
    try:
        with _collector_paused():
            return parser.read(parser.reader.read(batches))
    except Malformed as error:
        raise error.located(origin, parser.reader.line, _REMEDY) from None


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


class _Part:
    """The costs under one `events:` line. Later parts with the same events are added to it."""

    def __init__(self, events: list[str], keys: Keys, detailed: bool) -> None:
        self.events, self.width = events, len(events)
        self.follower, self.pile = Follower(keys, detailed), Pile()
        self.files, self.detailed = keys.names["file"].things, detailed
        self.reopen()

    def reopen(self) -> None:
        self.follower.restart()
        self.totals = [0] * self.width
        self.is_closed = False

    def add(self, steps: Steps) -> None:
        if rows := self.follower.rows(steps).merged():
            self.totals = list(map(add, self.totals, rows.costs[rows.is_own].sum(axis=0).tolist()))
            self.pile.add(rows)

    def finish(self) -> Profile:
        rows, functions = self.pile.whole(), cast(list[Function], self.follower.functions.things)
        nobody = len(functions)
        costs = sums_by(np.where(rows.is_own, rows.function, nobody), rows.costs, nobody + 1)
        ran = np.flatnonzero(np.bincount(rows.function[rows.is_own]))
        profile = Profile(self.events, {functions[at]: own for at, own in across(ran, costs[ran])})
        if self.detailed:
            profile.rows, profile.functions, profile.files = rows, functions, self.files.copy()
        return profile


class _Parser:
    def __init__(self, detailed: bool, addresses: bool) -> None:
        self.detailed = detailed
        self.reader = Reader([b"line", *[b"instr"] * addresses] if detailed else [])
        self.formulas = Formulas()
        self.header: dict[bytes, bytes] = {}

    def read(self, items: Iterator[Steps | Header]) -> Profile:
        events = self.read_part(_Part([], self.reader.keys, self.detailed), items)
        if not events:
            raise Malformed("there is no `events:` line")
        whole = None
        while events:
            part = _Part(events, self.reader.keys, self.detailed)
            self.reader.width = len(events)
            while events == part.events:
                part.reopen()
                self.reader.keys.restart()
                events = self.read_part(part, items)
                if not part.is_closed and (key := self.closing_key(part)):
                    raise Malformed(
                        f"the closing `{key.decode()}:` line is missing, so the file is cut short"
                    )
            if whole:
                whole.absorb(part.finish())
                limits.check_events(len(whole.events))
            else:
                whole = part.finish()
        assert whole
        self.formulas.apply(whole)
        return whole

    def read_part(self, part: _Part, items: Iterator[Steps | Header]) -> list[str] | None:
        """Returns the next part's events."""
        events = None
        for item in items:
            if isinstance(item, Steps):
                part.add(item)
            elif events := self.read_header(part, *item.args):
                break
        if part.follower.awaits_a_calls_cost:
            raise Malformed("a call has no cost line, so the file is cut short")
        return events

    def read_header(self, part: _Part, key: bytes, value: bytes) -> list[str] | None:
        """Returns the events, if this line starts a part."""
        if key == b"events":
            return event_names(value.decode(errors="replace"))
        if key == b"event":
            self.formulas.read(value.decode(errors="replace"), self.reader.line)
        elif key == b"positions":
            positions = value.split()
            if not 0 < len(set(positions)) == len(positions) <= 3:
                raise Malformed("`positions:` must name one to three of instr, bb and line")
            self.reader.positions = positions
        elif key == b"version" and number(value.partition(b".")[0]) > 1:
            raise Malformed("this version of the format is newer than cgci knows")
        elif part.width and key in (b"totals", self.closing_key(part)):
            stated = [*map(number, value.split()[: part.width]), *[0] * part.width]
            if stated[: part.width] != part.totals:
                raise Malformed(f"the costs do not add up to the `{key.decode()}:` line")
            part.is_closed = True
        if key in (b"cmd", b"creator", b"version", b"positions"):
            self.header[key] = value
        return None

    def closing_key(self, part: _Part) -> bytes | None:
        """The line with which this writer ends a part and states its exact totals. Only valgrind has one."""
        if self.header.get(b"creator", b"").startswith(b"callgrind"):
            return b"totals"
        is_cachegrind = self.header.keys() == {b"cmd"} and not part.follower.has_calls
        return b"summary" if is_cachegrind else None
