"""Find the benchmarks of a suite that share a name. A run, a result and a record are all found by name."""

from collections import Counter
from collections.abc import Iterable

from cgci.errors import CgciError


def clashes(names: Iterable[str]) -> dict[str, CgciError]:
    """Return an error for each name that occurs more than once."""
    return {
        name: CgciError(
            f"{count} benchmarks are named `{name}`, so they cannot be told apart.",
            "Give each its own name, in the program's source or in cgci.toml.",
        )
        for name, count in Counter(names).items()
        if count > 1
    }
