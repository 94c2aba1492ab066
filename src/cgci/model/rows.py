"""Where a profile's costs arose: a row for each site, and one for each function that a site calls."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from cgci.model.arrays import Array, Groups, exact, iter_rows, run_starts

NO_CALLEE = -1  # The callee of a row that holds a self cost.

_WORTH_MERGING = 2**16  # Fewer rows than this take too little memory to be worth a merge.
_GROWTH_BETWEEN_MERGES = 1.5  # Waiting for the rows to grow by a factor keeps merges rare.


@dataclass(frozen=True, eq=False)
class Rows:
    """Holds a profile's rows as one array for each field.

    Functions and files are indices into the profile's lists. The costs of a call are inclusive.
    """

    function: Array
    file: Array
    address: Array
    line: Array
    callee: Array
    count: Array  # the number of calls
    costs: Array  # a column for each event

    @classmethod
    def empty(cls, event_count: int) -> Self:
        """Return no rows, with a column of costs for each event."""
        nothing = np.zeros(0, np.int32)
        return cls(
            function=nothing,
            file=nothing,
            address=nothing,
            line=nothing,
            callee=nothing,
            count=nothing,
            costs=np.zeros((0, event_count), np.int64),
        )

    @classmethod
    def from_columns(cls, columns: Iterable[Array]) -> Self:
        """Build rows from arrays in the order of the fields, making counts and costs safe to add up."""
        *keys, count, costs = columns
        return cls(*[*keys, exact(count), exact(costs)])

    @property
    def columns(self) -> list[Array]:
        """Return the arrays in the order of the fields."""
        return [getattr(self, field.name) for field in fields(self)]

    @property
    def is_self_cost(self) -> Array:
        """Return a mask of the rows that hold a self cost."""
        return self.callee < 0

    @property
    def is_call(self) -> Array:
        """Return a mask of the rows that hold the cost of a call."""
        return self.callee >= 0

    def __len__(self) -> int:
        return len(self.function)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows) and all(map(np.array_equal, self.columns, other.columns))

    def __add__(self, more: Self) -> Self:
        if not self:
            return more
        return self.from_columns(map(np.concatenate, zip(self.columns, more.columns, strict=True)))

    def __getitem__(self, mask: Array) -> Self:
        return type(self)(*(column.compress(mask, axis=0) for column in self.columns))

    def merged(self) -> Self:
        """Return the rows sorted by function, with those of the same site and callee added up."""
        *keys, count, costs = self.columns
        groups = Groups(*keys)
        group_keys = [key[groups.firsts] for key in keys]
        return type(self)(*[*group_keys, groups.sums(count), groups.sums(costs)])

    def renumbered(self, functions: Array, files: Array) -> Self:
        """Return the rows with function `n` replaced by `functions[n]`, and likewise for files."""
        callee = np.where(self.is_self_cost, NO_CALLEE, functions[self.callee])
        return replace(self, function=functions[self.function], file=files[self.file], callee=callee)

    def with_converted_costs(self, convert: Callable[[list[int]], list[int]]) -> Self:
        """Return the rows with other events, each of which is a weighted sum of the present ones.

        `convert` takes one list of costs. It is called once for each event, to learn the weights.
        """
        if not self:
            return self
        unit_costs = np.identity(self.costs.shape[1], int).tolist()
        weights = exact([convert(unit) for unit in unit_costs])
        costs = exact(self.costs, factor=int(np.abs(weights).sum(axis=0).max(initial=1)))
        converted = np.zeros((len(self), weights.shape[1]), np.result_type(costs, weights))
        # Most weights are 0, so this is quicker than a matrix product.
        for old_event, new_event in iter_rows(*weights.nonzero()):
            converted[:, new_event] += costs[:, old_event] * weights[old_event, new_event]
        return replace(self, costs=exact(converted))


NO_ROWS = Rows.empty(event_count=0)


class RowAccumulator:
    """Collects blocks of rows, and merges them from time to time.

    Memory therefore grows with the number of sites, however often each of them comes back.
    """

    def __init__(self) -> None:
        self._columns: list[Array] = []
        self._functions_by_block: list[Array] = []
        self._merge_above = _WORTH_MERGING

    def add(self, block: Rows) -> None:
        """Add a block, which must be the result of `Rows.merged`."""
        self._functions_by_block.append(block.function[run_starts(block.function)])
        self._append(block)
        if len(self._columns[0]) > self._merge_above:
            self._merge_above = max(_WORTH_MERGING, int(len(self.merge()) * _GROWTH_BETWEEN_MERGES))

    def merge(self) -> Rows:
        """Return all the rows so far, one for each site and callee. They are valid until the next `add`."""
        if not self._columns:
            return NO_ROWS
        # Most functions are in a single block, so their rows are already merged and need no sorting.
        blocks_per_function = np.bincount(np.concatenate(self._functions_by_block))
        is_scattered = (blocks_per_function > 1)[self._columns[0]]
        merged = Rows.from_columns(self._columns)[is_scattered].merged()
        self._append(merged, keep=~is_scattered)
        self._functions_by_block = [np.flatnonzero(blocks_per_function)]
        return Rows.from_columns(self._columns)

    def _append(self, block: Rows, keep: Array | None = None) -> None:
        """Put the block after the present rows, or after those of them that the mask `keep` selects.

        Each column grows in place, since a second copy of the rows would double the peak of memory.
        """
        if not self._columns:
            self._columns = [column[:0].copy() for column in block.columns]
        for index, addition in enumerate(block.columns):
            column = self._columns[index]
            if keep is not None:
                column = column.compress(keep, axis=0)
            column = column.astype(np.result_type(column, addition), copy=False)
            old_length = len(column)
            column.resize((old_length + len(addition), *addition.shape[1:]), refcheck=False)
            column[old_length:] = addition
            self._columns[index] = column
