"""Measure how often `cgci compare` disagrees with a stopwatch, on large changes in both directions.

The figures go to stdout and each case to stderr. Exits with 1 on an opposite verdict, if under 95% are
caught, or if too few cases are sound. Run it on an idle machine.
"""

import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import native
import reference
from comparison import Comparison
from options import parser_for, workspace
from pairs import Pair, all_pairs
from tables import Columns, span, table

SMALLEST_FACTOR = 1.5
LEAST_CAUGHT = 0.95
FEWEST_CASES = 60
FEWEST_KINDS = 12
ROUNDS = 15
COUNT_LIMIT = 0.01  # cgci's default limit on instructions, as a fraction.


@dataclass(frozen=True)
class Trial:
    """What cgci said of one direction of a pair, beside what the stopwatch said."""

    kind: str
    slower: bool
    result: dict[str, Any]
    times: native.Times
    same_output: bool

    @property
    def sound(self) -> bool:
        """Return whether the case is what it claims to be on this machine."""
        as_claimed = (self.times.ratio > 1) == self.slower
        return self.same_output and as_claimed and self.times.factor >= SMALLEST_FACTOR

    @property
    def score(self) -> str:
        """Return `right`, `opposite` or `missed`."""
        right, opposite = ("regression", "improvement") if self.slower else ("improvement", "regression")
        return {right: "right", opposite: "opposite"}.get(self.result["verdict"], "missed")

    @property
    def count_change(self) -> float:
        """Return the change in instructions that cgci reported, as a fraction, or NaN if it gave none."""
        base, head = self.result["base"], self.result["head"]
        return head["Ir"] / base["Ir"] - 1 if base and head else float("nan")

    @property
    def counts_mislead(self) -> bool:
        return self.count_change < -COUNT_LIMIT if self.slower else self.count_change > COUNT_LIMIT

    def __str__(self) -> str:
        times, result = self.times, self.result
        facts = [
            f"{result['verdict']} ({result.get('reason', 'no reason given')})",
            f"{times.factor:.2f}× {'slower' if times.ratio > 1 else 'faster'}",
            f"{times.base:.1f} to {times.head:.1f} ms",
            f"instructions {self.count_change:+.1%}",
        ]
        if not self.same_output:
            facts.append("output changed")
        if result["error"]:
            facts.append(result["error"])
        return f"{result['name']}: {', '.join(facts)}"


_COLUMNS: Columns = {
    "Changes": len,
    "Native factor": lambda group: span([trial.times.factor for trial in group], ".1f") + "×",
    "Under 2×": lambda group: sum(trial.times.factor < 2 for trial in group),
    "Instructions say the opposite": lambda group: sum(trial.counts_mislead for trial in group),
    "Right": lambda group: sum(trial.score == "right" for trial in group),
    "Opposite": lambda group: sum(trial.score == "opposite" for trial in group),
    "Missed": lambda group: sum(trial.score == "missed" for trial in group),
}


def trials_of(pairs: list[Pair], folder: Path) -> list[Trial]:
    """Return a trial of each pair in each direction. The stopwatch waits until cgci has ended."""
    for pair in pairs:
        if pair.missing_feature:
            print(f"Skipped {pair.name}: this CPU lacks {pair.missing_feature}.")
    cases = [(pair, slower) for pair in pairs if not pair.missing_feature for slower in (True, False)]
    if not cases:
        return []
    changes = [pair.change(slower=slower) for pair, slower in cases]
    comparison = Comparison(changes, folder)
    trials = []
    for (pair, slower), change, result in zip(cases, changes, comparison.run(), strict=True):
        base, head = (comparison.built(side, change.name) for side in ("base", "head"))
        same_output = reference.output(change.language, base) == reference.output(change.language, head)
        trials.append(Trial(pair.kind, slower, result, native.times(base, head, ROUNDS), same_output))
        print(trials[-1], file=sys.stderr)
    return trials


def report(trials: list[Trial]) -> bool:
    """Return whether cgci passed on the sound trials, having printed the figures."""
    kinds: dict[str, list[Trial]] = {}
    for trial in trials:
        if trial.sound:
            kinds.setdefault(trial.kind, []).append(trial)
    if kinds:
        print(f"{table('Kind', kinds, _COLUMNS)}\n")
    for trial in trials:
        if not trial.sound:
            print(f"- Unsound, and left out: {trial}")
        elif trial.score != "right":
            print(f"- {trial.score.capitalize()}: {trial}")
    scores = [trial.score for trial in trials if trial.sound]
    if not scores:
        print("No case was sound.")
        return False
    caught = scores.count("right") / len(scores)
    print(
        f"\nCaught {caught:.1%} of {len(scores)} changes, with {scores.count('opposite')} opposite verdicts."
    )
    return "opposite" not in scores and caught >= LEAST_CAUGHT


def main() -> int:
    options = parser_for(__doc__).parse_args()
    pairs = [pair for pair in all_pairs() if options.case in pair.name]
    if not pairs:
        raise SystemExit(f"No case has {options.case!r} in its name.")
    start = time.monotonic()
    with workspace(options.keep) as folder:
        trials = trials_of(pairs, folder / "stopwatch")
    print(f"Against the stopwatch, {time.monotonic() - start:.0f} s\n")
    passed = report(trials)
    kinds = [trial.kind for trial in trials if trial.sound]
    if not options.case and (len(kinds) < FEWEST_CASES or len(set(kinds)) < FEWEST_KINDS):
        raise SystemExit(
            f"The study needs {FEWEST_CASES} sound cases of {FEWEST_KINDS} kinds. Is the machine idle?"
        )
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
