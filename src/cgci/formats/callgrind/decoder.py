"""Turns batches of lines into columns: the kind of each line, and the numbers in those that hold costs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from cgci.formats import limits
from cgci.formats.callgrind.fields import BatchFields, PositionFields
from cgci.formats.callgrind.keys import HeaderLine, KeyDecoder
from cgci.formats.callgrind.line_kinds import CALLS, COST, JUMP, KIND_BITS, NOTHING
from cgci.formats.malformed import Malformed
from cgci.model.arrays import Array, exact

# A short line stands for a zero in every event that it leaves out, so a small batch can hold many costs.
_MAX_COSTS_AT_ONCE = 2**19
_STARTS_A_COST_LINE = np.isin(np.arange(256), list(b"0123456789+-*"))
_KIND_BY_FIRST_BYTE = np.where(_STARTS_A_COST_LINE, COST, NOTHING).astype(np.uint8)
# Lines with these keys are mostly different, and so not worth caching in the `KeyDecoder`.
_NUMERIC_KEYS = {b"calls=": CALLS, b"rcalls=": CALLS, b"jump=": JUMP, b"jcnd=": JUMP}


@dataclass(frozen=True)
class DecodedLines:
    """Holds consecutive lines, none of them a header, as columns."""

    # These have an entry for every line.
    kinds: Array
    values: Array  # the number of a name, or a count of calls
    # These have an entry for every cost line.
    positions: dict[bytes, PositionFields]  # by name, such as b"line"
    costs: Array


class BatchDecoder:
    """Decodes the lines of one file. The caller sets `positions` and `event_count` as headers state them."""

    def __init__(self, wanted_positions: Sequence[bytes]) -> None:
        self._wanted_positions = wanted_positions
        self.keys = KeyDecoder()
        self.positions = [b"line"]
        self.event_count = 0
        self.line_number = 0  # of the last line that was read

    def decode(self, batches: Iterable[list[bytes]]) -> Iterator[DecodedLines | HeaderLine]:
        """Yield the headers, and the lines between them, in the file's order."""
        for batch in batches:
            if batch:
                yield from self._decode_batch(batch)

    def _decode_batch(self, batch: list[bytes]) -> Iterator[DecodedLines | HeaderLine]:
        fields = BatchFields(batch, first_line_number=self.line_number + 1)
        kinds, values = _decode_numeric_lines(fields)
        is_keyed = kinds == NOTHING
        keyed_lines = compress(batch, is_keyed.tolist())
        # These are the indices of the keyed lines that are left to decode, and then the end of the batch.
        remaining = np.append(np.flatnonzero(is_keyed), len(batch))
        start = 0
        while len(remaining):
            meanings: list[int] = []
            header = None
            try:
                # When a line raises, `extend` keeps the meanings before it, and `keyed_lines` is past it.
                meanings.extend(map(self.keys.__getitem__, keyed_lines))
            except HeaderLine as raised:
                header = raised.with_traceback(None)
            finally:
                end = int(remaining[len(meanings)])
                self.line_number = fields.line_number(min(end, len(batch) - 1))
            if end > start:
                decoded = remaining[: len(meanings)]
                values[decoded], kinds[decoded] = np.divmod(np.array(meanings, np.int64), 1 << KIND_BITS)
                for piece in self._pieces(start, end):
                    if kinds[piece].any():
                        yield self._with_costs(fields, kinds[piece], values[piece], first_line=piece.start)
            if header:
                yield header
            start = end + 1
            remaining = remaining[len(meanings) + 1 :]

    def _pieces(self, start: int, end: int) -> list[slice]:
        """Cut a range of lines into pieces whose costs are few enough to hold at once."""
        max_lines = _MAX_COSTS_AT_ONCE // max(self.event_count, 1)
        return [slice(first, min(first + max_lines, end)) for first in range(start, end, max_lines)]

    def _with_costs(self, fields: BatchFields, kinds: Array, values: Array, first_line: int) -> DecodedLines:
        """Complete a piece of the batch by reading the positions and costs of its cost lines."""
        lines = first_line + np.flatnonzero(kinds == COST)
        first_field = fields.first_field[lines]
        cost_count = fields.field_count[lines] - len(self.positions)
        _reject(fields, lines[cost_count < 0], "a cost line lacks a position, so the file is cut short")
        # No cost line is allowed before the events are named, not even one without costs.
        too_long = lines[cost_count > self.event_count] if self.event_count else lines
        _reject(fields, too_long, f"there are more costs than the {self.event_count} events named")
        positions = {
            name: fields.positions(first_field + index)
            for index, name in enumerate(self.positions)
            if name in self._wanted_positions
        }
        costs = self._read_costs(fields, first_field + len(self.positions), cost_count)
        return DecodedLines(kinds=kinds, values=values, positions=positions, costs=costs)

    def _read_costs(self, fields: BatchFields, first_cost_field: Array, cost_count: Array) -> Array:
        """Return a row for each cost line and a column for each event, with 0 where a line stops short."""
        # For lines with 2, 0 and 1 costs, `rows` is [0, 0, 2] and `columns` is [0, 1, 0].
        rows = np.repeat(np.arange(len(cost_count)), cost_count)
        columns = np.arange(len(rows)) - (np.cumsum(cost_count) - cost_count)[rows]
        numbers = exact(fields.numbers(first_cost_field[rows] + columns))
        costs = np.zeros((len(cost_count), self.event_count), numbers.dtype)
        costs[rows, columns] = numbers
        return costs


def _decode_numeric_lines(fields: BatchFields) -> tuple[Array, Array]:
    """Return each line's kind and its count of calls. Lines that are not mostly numbers get NOTHING."""
    prefixes = fields.line_prefixes()
    kinds = _KIND_BY_FIRST_BYTE[prefixes.astype(np.uint8)]
    call_counts = np.zeros(len(kinds), np.int64)
    for key, kind in _NUMERIC_KEYS.items():
        key_mask = 256 ** len(key) - 1
        lines = np.flatnonzero((prefixes & key_mask) == int.from_bytes(key, "little"))
        kinds[lines] = kind
        if kind == CALLS and len(lines):
            counts = fields.numbers_after(key, lines)
            _reject(fields, lines[counts < 0], "a count of calls cannot be negative")
            _reject(fields, lines[counts >= limits.MAX_CALL_COUNT], "a count of calls is too large")
            call_counts[lines] = counts
    return kinds, call_counts


def _reject(fields: BatchFields, lines: Array, problem: str) -> None:
    """Raise `Malformed` for the first of these lines, if there are any."""
    if len(lines):
        raise Malformed(problem, line=fields.line_number(int(lines[0])))
