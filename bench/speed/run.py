"""Time cgci beside each baseline, and print a Markdown table. Usage: run.py [GROUP]..."""

import sys
import tempfile
from pathlib import Path

import builds
import comparisons
import profiles
import series
from timing import HEADER

# Large profiles take minutes to make, so they are kept.
_INPUTS = Path(__file__).parents[2] / "build/bench"
GROUPS = {
    "cold": comparisons.cold,
    "again": comparisons.again,
    "builds": builds.rows,
    "many": comparisons.many,
    "profiles": lambda _: profiles.rows(_INPUTS),
    "series": series.rows,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(GROUPS):
        sys.exit(f"There is no group called {min(unknown)}. Choose from {', '.join(GROUPS)}.")
    _INPUTS.mkdir(parents=True, exist_ok=True)
    print(HEADER)
    for name in names or GROUPS:
        with tempfile.TemporaryDirectory(prefix="cgci-bench-") as folder:
            for row in GROUPS[name](Path(folder)):
                print(row, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
