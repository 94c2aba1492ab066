"""Exact arithmetic on columns of numbers. A profile can have millions of rows, too many to loop over."""

from collections.abc import Hashable, Iterable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Thing = TypeVar("Thing", bound=Hashable)

# This is half of what 64 signed bits hold, which leaves room for the rounding of a floating-point estimate.
SAFE_INT64 = 2**62


class Numbering(dict[Thing, int], Generic[Thing]):
    """Gives the next number to each new thing that is looked up, so that a column can refer to it.

    `things[number]` is the thing that has a number.
    """

    def __init__(self, things: Iterable[Thing] = ()) -> None:
        self.things = list(things)
        super().__init__(zip(self.things, range(len(self.things)), strict=True))

    def __missing__(self, thing: Thing) -> int:
        number = self[thing] = len(self.things)
        self.things.append(thing)
        return number

    def column(self, things: Iterable[Thing]) -> Array:
        """Return the number of each thing, numbering any that are new."""
        return np.fromiter(map(self.__getitem__, things), np.int32)


def exact(numbers: Array | list[Any], factor: int = 1) -> Array:
    """Return the numbers in a type in which no sum of them, times `factor`, can overflow.

    That is 64 bits where possible, and otherwise Python's own integers.
    """
    array = np.array(numbers, object) if isinstance(numbers, list) else numbers
    sum_of_negatives = array[array < 0].sum(dtype=float)
    sum_of_magnitudes = array.sum(dtype=float) - 2 * sum_of_negatives
    fits = max(1, sum_of_magnitudes) * factor < SAFE_INT64
    return array.astype(np.int64 if fits else object, copy=False)


def narrow(numbers: Array) -> Array:
    """Return the numbers in the smallest type that holds them.

    Use it only for numbers that are never negative, and never added up.
    """
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)), copy=False)


def sums_by(numbers: Array, values: Array, size: int) -> Array:
    """Return, for each number below `size`, the sum of the values in the rows that have that number.

    Numbers [2, 0, 2], values [5, 1, 7] and size 3 give [1, 0, 12]. `values` may have several columns.
    """
    sums = np.zeros((*values.shape[1:], size), values.dtype)
    for column_sums, column in zip(np.atleast_2d(sums), np.atleast_2d(values.T), strict=True):
        np.add.at(column_sums, numbers, column)
    return sums.T


def run_starts(*keys: Array) -> Array:
    """Return the index of the first row, and of each row in which a key differs from the row before."""
    is_start = np.arange(len(keys[0])) == 0
    for key in keys:
        is_start[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(is_start)


def spread(values: Array, starts: Array, size: int) -> Array:
    """Return `size` rows, repeating each value from its start to the next.

    Values [7, 9], starts [0, 3] and size 5 give [7, 7, 7, 9, 9].
    """
    return np.repeat(values, np.diff(starts, append=size))


class Groups:
    """Groups the rows that agree in every key. The groups are sorted by the first key, then by the next."""

    def __init__(self, *keys: Array) -> None:
        self._order = np.lexsort(keys[::-1])
        self._starts = run_starts(*(key[self._order] for key in keys))
        self.firsts: Array = self._order[self._starts]  # the index of each group's first row

    def sums(self, values: Array) -> Array:
        """Return the sum for each group, given a value for each row."""
        return np.add.reduceat(values.take(self._order, axis=0), self._starts)

    def spread(self, values: Array) -> Array:
        """Return a value for each row, given one for each group."""
        row_values = np.empty(len(self._order), values.dtype)
        row_values[self._order] = spread(values, self._starts, len(self._order))
        return row_values


def iter_rows(*columns: Array) -> Iterable[tuple[Any, ...]]:
    """Return the columns row by row, as tuples of Python's own numbers."""
    return zip(*(column.tolist() for column in columns), strict=True)
