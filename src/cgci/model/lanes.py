"""A row of numbers as one integer, with a lane for each. Adding two rows is then one addition."""

from collections.abc import Sequence
from functools import lru_cache
from operator import lshift

from cgci.errors import ProfileError

LANE = 128  # bits: the largest number, added up more often than any file could
LANE_MASK = (1 << LANE) - 1
_HALF_LANE = 1 << LANE - 1
_LARGEST = 2**112


def pack(numbers: Sequence[int]) -> int:
    if max(map(abs, numbers), default=0) >= _LARGEST:
        raise ProfileError(
            "A cost has over 33 digits.", "Use fewer decimals, or smaller factors in formulas."
        )
    packed: int = sum(map(lshift, numbers, range(0, LANE * len(numbers), LANE)))
    return packed


@lru_cache(2**12)
def unpack(packed: int, width: int) -> tuple[int, ...]:
    numbers = [0] * width
    column = 0
    while packed:
        # A negative number borrowed from the next lane, and this gives that back.
        packed += _HALF_LANE
        numbers[column] = (packed & LANE_MASK) - _HALF_LANE
        packed >>= LANE
        column += 1
    return tuple(numbers)


def lane(packed: int, column: int) -> int:
    if column:
        packed = (packed >> LANE * column - 1) + 1 >> 1  # rounding gives back what was borrowed
    return (packed + _HALF_LANE & LANE_MASK) - _HALF_LANE
