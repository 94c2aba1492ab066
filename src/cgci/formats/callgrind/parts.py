"""Adds up the costs in the parts of a Callgrind file. Each `events:` line starts a part."""

from operator import add
from typing import cast

import numpy as np

from cgci.formats.callgrind.decoder import DecodedLines
from cgci.formats.callgrind.keys import KeyDecoder
from cgci.formats.callgrind.parser_state import ParserState
from cgci.model.arrays import iter_rows, sums_by
from cgci.model.profile import Function, Profile
from cgci.model.rows import RowAccumulator


class PartAccumulator:
    """Collects the costs of consecutive parts that have the same events.

    `totals` and `is_closed` describe only the current part, so that it can be checked on its own.
    """

    def __init__(self, events: list[str], keys: KeyDecoder, detailed: bool) -> None:
        self.events = events
        self.state = ParserState(keys, detailed)
        self._rows = RowAccumulator()
        self._files = keys.names["file"].things
        self._detailed = detailed
        self.start_part()

    def start_part(self) -> None:
        """Prepare for another part, keeping the costs so far."""
        self.state.start_part()
        self.totals = [0] * len(self.events)
        self.is_closed = False  # A line that states the totals closes the part.

    def add(self, lines: DecodedLines) -> None:
        """Add the costs in the next lines of the current part."""
        rows = self.state.rows(lines).merged()
        if rows:
            self.totals = list(map(add, self.totals, rows.costs[rows.is_self_cost].sum(axis=0).tolist()))
            self._rows.add(rows)

    def profile(self) -> Profile:
        """Return the sum of the parts."""
        rows = self._rows.merge()
        functions = cast(list[Function], self.state.functions.things)
        # The costs of calls go to a spare number, which saves making a copy of the rows without them.
        spare = len(functions)
        costs = sums_by(np.where(rows.is_self_cost, rows.function, spare), rows.costs, size=spare + 1)
        executed = np.flatnonzero(np.bincount(rows.function[rows.is_self_cost]))
        self_costs = {functions[number]: cost for number, cost in iter_rows(executed, costs[executed])}
        if not self._detailed:
            return Profile(self.events, self_costs)
        return Profile(self.events, self_costs, rows=rows, functions=functions, files=self._files.copy())
