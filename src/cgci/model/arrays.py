"""Exact arithmetic on columns of numbers. A profile can have millions of rows, too many to loop over."""

from collections.abc import Hashable, Iterable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Thing = TypeVar("Thing", bound=Hashable)


class Numbering(dict[Thing, int], Generic[Thing]):
    """Gives each thing the next number, so that a column can refer to it. `things` leads back."""

    def __init__(self, things: Iterable[Thing] = ()) -> None:
        self.things = list(things)
        super().__init__(zip(self.things, range(len(self.things)), strict=True))

    def __missing__(self, thing: Thing) -> int:
        number = self[thing] = len(self.things)
        self.things.append(thing)
        return number

    def column(self, things: Iterable[Thing]) -> Array:
        return np.fromiter(map(self.__getitem__, things), np.int32)


def exact(numbers: Array | list[Any], factor: int = 1) -> Array:
    """In 64 bits if no sum of them, times `factor`, can overflow. Otherwise as Python's own integers."""
    array = np.array(numbers, object) if isinstance(numbers, list) else numbers
    losses = array[array < 0].sum(dtype=float)
    fits = max(1, array.sum(dtype=float) - 2 * losses) * factor < 2**62
    return array.astype(np.int64 if fits else object, copy=False)


def narrow(numbers: Array) -> Array:
    """In as few bytes as they need. Only for numbers that are never negative, and never added up."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)), copy=False)


def sums_by(numbers: Array, values: Array, size: int) -> Array:
    """For each number below `size`, the sum of the values that stand beside it."""
    sums = np.zeros((*values.shape[1:], size), values.dtype)
    for into, column in zip(np.atleast_2d(sums), np.atleast_2d(values.T), strict=True):
        np.add.at(into, numbers, column)
    return sums.T


def run_starts(*keys: Array) -> Array:
    """The rows that differ from the one before."""
    differs = np.arange(len(keys[0])) == 0
    for key in keys:
        differs[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(differs)


def spread(values: Array, starts: Array, size: int) -> Array:
    """From a value for each run to one for each of `size` rows."""
    return np.repeat(values, np.diff(starts, append=size))


class Groups:
    """The rows that agree in every key, in the keys' order."""

    def __init__(self, *keys: Array) -> None:
        self._order = np.lexsort(keys[::-1])
        self._starts = run_starts(*(key[self._order] for key in keys))
        self.firsts: Array = self._order[self._starts]  # a row of each

    def sums(self, values: Array) -> Array:
        return np.add.reduceat(values.take(self._order, axis=0), self._starts)

    def spread(self, values: Array) -> Array:
        """From a value for each group to one for each row."""
        of_rows = np.empty(len(self._order), values.dtype)
        of_rows[self._order] = spread(values, self._starts, len(self._order))
        return of_rows


def across(*columns: Array) -> Iterable[tuple[Any, ...]]:
    """Row by row, as Python's own numbers."""
    return zip(*(column.tolist() for column in columns), strict=True)
