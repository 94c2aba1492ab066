"""Where a profile's costs arose: a row for each site, and one for each function that a site calls."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from cgci.model.arrays import Array, Groups, across, exact, run_starts

OWN = -1  # in place of a callee
_WORTH_MERGING = 2**16  # rows


@dataclass(frozen=True, eq=False)
class Rows:
    """Functions and files are numbers, in the profile's lists. A call's costs are inclusive."""

    function: Array
    file: Array
    address: Array
    line: Array
    callee: Array
    count: Array  # of calls
    costs: Array  # a column an event

    @classmethod
    def of(cls, columns: Iterable[Array]) -> Self:
        *keys, count, costs = columns
        return cls(*[*keys, exact(count), exact(costs)])

    def __add__(self, more: Self) -> Self:
        return self.of(map(np.concatenate, zip(self.columns, more.columns, strict=True))) if self else more

    @property
    def columns(self) -> list[Array]:
        return [getattr(self, column.name) for column in fields(self)]

    @property
    def is_own(self) -> Array:
        return self.callee < 0

    @property
    def is_call(self) -> Array:
        return self.callee >= 0

    def __len__(self) -> int:
        return len(self.function)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows) and all(map(np.array_equal, self.columns, other.columns))

    def __getitem__(self, chosen: Array) -> Self:
        return type(self)(*(column.compress(chosen, axis=0) for column in self.columns))

    def merged(self) -> Self:
        """With the rows of one site and callee added up."""
        *keys, count, costs = self.columns
        groups = Groups(*keys)
        return type(self)(*[*(key[groups.firsts] for key in keys), groups.sums(count), groups.sums(costs)])

    def renumbered(self, functions: Array, files: Array) -> Self:
        """Each gives the new number at the old one's place."""
        callee = np.where(self.is_own, OWN, functions[self.callee])
        return replace(self, function=functions[self.function], file=files[self.file], callee=callee)

    def restated(self, restate: Callable[[list[int]], list[int]]) -> Self:
        """With other events, each a weighted sum of these. `restate` converts one list of costs."""
        if not self:
            return self
        weights = exact([restate(unit) for unit in np.identity(self.costs.shape[1], int).tolist()])
        costs = exact(self.costs, int(np.abs(weights).sum(axis=0).max(initial=1)))
        restated = np.zeros((len(self), weights.shape[1]), np.result_type(costs, weights))
        for old, new in across(*weights.nonzero()):  # most weights are 0
            restated[:, new] += costs[:, old] * weights[old, new]
        return replace(self, costs=exact(restated))


_NONE = np.zeros(0, np.int32)
NO_ROWS = Rows(_NONE, _NONE, _NONE, _NONE, _NONE, _NONE, np.zeros((0, 0), np.int64))


class Pile:
    """Rows that come a merged block at a time. Memory follows their sites, however often each comes back."""

    def __init__(self) -> None:
        self._columns: list[Array] = []
        self._functions: list[Array] = []  # each block's
        self._limit = _WORTH_MERGING

    def add(self, block: Rows) -> None:
        self._functions.append(block.function[run_starts(block.function)])
        self._append(block)
        if len(self._columns[0]) > self._limit:
            self._limit = max(_WORTH_MERGING, len(self.whole()) * 3 // 2)

    def whole(self) -> Rows:
        """Valid until the next block. Most functions are in one block, so their rows need no sorting."""
        if not self._columns:
            return NO_ROWS
        blocks_with = np.bincount(np.concatenate(self._functions))
        is_scattered = (blocks_with > 1)[self._columns[0]]
        gathered = Rows.of(self._columns)[is_scattered].merged()
        self._append(gathered, after=~is_scattered)
        self._functions = [np.flatnonzero(blocks_with)]
        return Rows.of(self._columns)

    def _append(self, block: Rows, after: Array | None = None) -> None:
        """In place, since a second copy of the rows would double the peak. `after` chooses those to keep."""
        self._columns = self._columns or [column[:0].copy() for column in block.columns]
        for at, more in enumerate(block.columns):
            column = self._columns[at]
            column = column if after is None else column.compress(after, axis=0)
            column, size = column.astype(np.result_type(column, more), copy=False), len(column)
            column.resize((size + len(more), *more.shape[1:]), refcheck=False)
            column[size:] = more
            self._columns[at] = column
