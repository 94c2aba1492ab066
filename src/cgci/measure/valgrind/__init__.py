"""Start valgrind, and read the files that it leaves."""

from cgci.measure.valgrind.images import Dump

__all__ = ["Dump"]
