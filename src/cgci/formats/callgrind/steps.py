"""Lines as columns: what each does, and the numbers in those that hold costs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from cgci.formats.callgrind.fields import Fields
from cgci.formats.callgrind.keys import CALLS, COST, JUMP, KIND_BITS, NOTHING, Header, Keys
from cgci.formats.malformed import Malformed
from cgci.model.arrays import Array, exact

_MOST_COSTS = 2**19  # at once. A short line stands for a zero in every event that it leaves out
_STARTS_A_COST_LINE = np.isin(np.arange(256), list(b"0123456789+-*"))
# These lines are mostly different, and so not worth remembering.
_NUMERIC_KEYS = {b"calls=": CALLS, b"rcalls=": CALLS, b"jump=": JUMP, b"jcnd=": JUMP}


@dataclass(frozen=True)
class Steps:
    kinds: Array
    values: Array  # the number of a name, or a count of calls
    # For the cost lines alone:
    moves: dict[bytes, tuple[Array, Array]]  # by position: whether it is relative, and its value
    costs: Array


class Reader:
    """Set `positions` and `width` as headers state them."""

    def __init__(self, tracked: Sequence[bytes]) -> None:
        """`tracked` has the positions that matter."""
        self.keys, self.tracked = Keys(), tracked
        self.positions, self.width = [b"line"], 0
        self.line = 0  # the last that was read

    def read(self, batches: Iterable[list[bytes]]) -> Iterator[Steps | Header]:
        for batch in filter(None, batches):
            yield from self._read_batch(batch)

    def _read_batch(self, batch: list[bytes]) -> Iterator[Steps | Header]:
        fields = Fields(batch, self.line + 1)
        kinds, values = _numeric_kinds(fields)
        is_keyed = kinds == NOTHING
        keyed, places = compress(batch, is_keyed.tolist()), np.append(np.flatnonzero(is_keyed), len(batch))
        start = 0
        while len(places):
            meanings: list[int] = []
            header = None
            try:
                meanings.extend(map(self.keys.__getitem__, keyed))
            except Header as found:
                header = found.with_traceback(None)
            finally:
                end = int(places[len(meanings)])
                self.line = fields.first_line + min(end, len(batch) - 1)
            if end > start:
                at = places[: len(meanings)]
                values[at], kinds[at] = np.divmod(np.array(meanings, np.int64), 1 << KIND_BITS)
                most = _MOST_COSTS // (self.width or 1)
                for part in (slice(at, min(at + most, end)) for at in range(start, end, most)):
                    if kinds[part].any():
                        cost_lines = part.start + np.flatnonzero(kinds[part] == COST)
                        yield Steps(kinds[part], values[part], *self._numbers(fields, cost_lines))
            if header:
                yield header
            start, places = end + 1, places[len(meanings) + 1 :]

    def _numbers(self, fields: Fields, lines: Array) -> tuple[dict[bytes, tuple[Array, Array]], Array]:
        first, given = fields.first[lines], fields.count[lines] - len(self.positions)
        _refuse(fields, lines[given < 0], "a cost line lacks a position, so the file is cut short")
        too_long = lines[given > (self.width or -1)]
        _refuse(fields, too_long, f"there are more costs than the {self.width} events named")
        moves = {p: fields.moves(first + at) for at, p in enumerate(self.positions) if p in self.tracked}
        rows = np.repeat(np.arange(len(lines)), given)
        columns = np.arange(len(rows)) - (np.cumsum(given) - given)[rows]
        numbers = exact(fields.numbers(first[rows] + len(self.positions) + columns))
        costs = np.zeros((len(lines), self.width), numbers.dtype)
        costs[rows, columns] = numbers
        return moves, costs


def _numeric_kinds(fields: Fields) -> tuple[Array, Array]:
    """The kind of each line that is mostly numbers, and its count of calls."""
    beginnings = fields.beginnings()
    kinds = (_STARTS_A_COST_LINE[beginnings.astype(np.uint8)] * COST).astype(np.uint8)
    counts = np.zeros(len(kinds), np.int64)
    for key, kind in _NUMERIC_KEYS.items():
        lines = np.flatnonzero(beginnings & (256 ** len(key) - 1) == int.from_bytes(key, "little"))
        kinds[lines] = kind
        if kind == CALLS and len(lines):
            found = fields.after(key, lines)
            _refuse(fields, lines[found < 0], "a count of calls cannot be negative")
            _refuse(fields, lines[found >= 2**62], "a count of calls is too large")
            counts[lines] = found
    return kinds, counts


def _refuse(fields: Fields, lines: Array, problem: str) -> None:
    if len(lines):
        raise Malformed(problem, line=fields.first_line + int(lines[0]))
