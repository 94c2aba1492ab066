"""Where a profile's costs arose: a row for each site, and one for each function that a site calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from cgci.model.arrays import Array, Groups, exact, run_starts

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
    def joined(cls, blocks: Sequence[Self]) -> Self:
        columns = zip(*(block.columns for block in [b for b in blocks if b] or blocks[:1]), strict=True)
        *keys, count, costs = map(np.concatenate, columns)
        return cls(*[*keys, exact(count), exact(costs)])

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
        return replace(self, costs=exact(self.costs, int(np.abs(weights).sum())) @ weights)


_NONE = np.zeros(0, np.int32)
NO_ROWS = Rows(_NONE, _NONE, _NONE, _NONE, _NONE, _NONE, np.zeros((0, 0), np.int64))


class Pile:
    """Blocks of merged rows. Memory follows the sites that they name, however often each comes back."""

    def __init__(self) -> None:
        self._blocks = [NO_ROWS]
        self._seen: set[int] = set()
        self._scattered: set[int] = set()  # functions in several blocks, which most never are
        self._size = self._doubtful = 0

    def add(self, block: Rows) -> None:
        functions = set(block.function[run_starts(block.function)].tolist())
        again = functions & self._seen
        self._seen |= functions
        self._scattered |= again
        self._blocks.append(block)
        self._size += len(block)
        self._doubtful += int(np.isin(block.function, list(again)).sum()) if again else 0
        if self._doubtful > max(_WORTH_MERGING, self._size / 2):
            self._merge()

    def whole(self) -> Rows:
        if self._scattered:
            self._merge()
        return Rows.joined(self._blocks)

    def _merge(self) -> None:
        is_scattered = np.isin(np.arange(max(self._seen) + 1), list(self._scattered))
        gathered = []
        for at, block in enumerate(self._blocks):
            chosen = is_scattered[block.function]
            gathered.append(block[chosen])
            self._blocks[at] = block[~chosen]
        self._blocks = [*filter(None, self._blocks), Rows.joined(gathered).merged()]
        self._size, self._doubtful, self._scattered = sum(map(len, self._blocks)), 0, set()
