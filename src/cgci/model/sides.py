"""A value for each side of a comparison."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

Value = TypeVar("Value", covariant=True)
Mapped = TypeVar("Mapped")


@dataclass(frozen=True)
class Sides(Generic[Value]):
    """Holds base's value and head's. Iterating gives them in that order."""

    base: Value
    head: Value

    def __iter__(self) -> Iterator[Value]:
        return iter((self.base, self.head))

    def map(self, function: Callable[[Value], Mapped]) -> "Sides[Mapped]":
        """Return the result of `function` for each side."""
        return Sides(function(self.base), function(self.head))
