"""Count the false verdicts of `cgci compare` on a thousand harmless edits, a fifth of them under load.

It also times the edits that move code, without cgci, to show how much alignment alone can do. The figures go
to stdout and each case to stderr. Exits with 1 on any verdict but `unchanged` or `noisy`, or if an edit
changes a program's output.
"""

import argparse
import math
import os
import re
import sys
import time
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

import native
import reference
from alignment import LOOPS, alignment_cases, data_cases
from cases import PROGRAMS, Case, Program
from comparison import Change, Comparison
from harmless import harmless_cases
from load import busy_machine
from options import parser_for, workspace
from tables import Columns, table

LOADED_EVERY = 5
BATCH = 100  # The edits in one comparison.
ROUNDS = 5
# The largest of many brief timings would be mostly chance, so a large one is replaced by a longer one.
SUSPICIOUS_FACTOR = 1.1
MORE_ROUNDS = 21


@dataclass(frozen=True)
class Edit:
    program: str
    change: Change
    moves_code: bool


@dataclass(frozen=True)
class Trial:
    edit: Edit
    loaded: bool
    result: dict[str, Any]
    same_output: bool
    times: native.Times | None  # Only an edit that moves code has them.

    @property
    def false(self) -> bool:
        return self.result["verdict"] not in ("unchanged", "noisy") or self.result["output_changed"]

    def __str__(self) -> str:
        result = self.result
        facts = [f"{result['verdict']} ({result.get('reason', 'no reason given')})"]
        if result["base"] and result["head"]:
            facts.append(f"instructions {result['head']['Ir'] / result['base']['Ir'] - 1:+.4%}")
        if self.times:
            facts.append(f"time ×{self.times.ratio:.2f} from {self.times.base:.1f} ms")
        if self.loaded:
            facts.append("under load")
        if result["error"]:
            facts.append(result["error"])
        return f"{result['name']}: {', '.join(facts)}"


def _factor_at(group: list[Trial], share: float) -> str:
    factors = sorted(trial.times.factor for trial in group)
    return f"{factors[math.ceil(share * len(factors)) - 1]:.2f}×"


_VERDICTS: Columns = {
    "Harmless edits": len,
    "Under load": lambda group: sum(trial.loaded for trial in group),
    "False verdicts": lambda group: sum(trial.false for trial in group),
    "Noisy": lambda group: sum(trial.result["verdict"] == "noisy" for trial in group),
}
_TIMES: Columns = {
    "Edits that move code": len,
    "Base takes": lambda group: f"{median(trial.times.base for trial in group):.1f} ms",
    "Median": lambda group: _factor_at(group, 0.5),
    "90th percentile": lambda group: _factor_at(group, 0.9),
    "99th percentile": lambda group: _factor_at(group, 0.99),
    "Largest": lambda group: _factor_at(group, 1),
}


def all_edits() -> list[Edit]:
    """Return the edits, of which no two have the same source."""
    edits = []
    for program in LOOPS:
        edits += [_edit(program, case, moves_code=True) for case in alignment_cases(program)]
        edits += [_edit(program, case) for case in harmless_cases(program) + data_cases(program)]
    for program in PROGRAMS:
        # Python takes many times longer under valgrind, and has no code to align.
        if not program.sweep and not program.language.is_python:
            edits += [_edit(program, case) for case in harmless_cases(program)]
    return list({edit.change.head: edit for edit in edits}.values())


def _edit(program: Program, case: Case, *, moves_code: bool = False) -> Edit:
    change = replace(program.change(case), name=f"{program.name}, {case.name}", file=Path(program.file).name)
    return Edit(f"{program.name} ({program.language.name})", change, moves_code)


def trials_of(edits: list[Edit], folder: Path) -> list[Trial]:
    """Return a trial of each edit. Every fifth is compared on a busy machine."""
    trials = []
    for loaded in (False, True):
        chosen = [edit for at, edit in enumerate(edits, 1) if (at % LOADED_EVERY == 0) == loaded]
        for start in range(0, len(chosen), BATCH):
            place = folder / f"{'loaded' if loaded else 'quiet'}-{start:04}"
            found = _batch(chosen[start : start + BATCH], place, loaded=loaded)
            print(*found, sep="\n", file=sys.stderr)
            trials += found
    return trials


def _batch(edits: list[Edit], folder: Path, *, loaded: bool) -> list[Trial]:
    comparison = Comparison([edit.change for edit in edits], folder)
    with busy_machine() if loaded else nullcontext():
        results = comparison.run()
    trials = []
    for edit, result in zip(edits, results, strict=True):
        language = edit.change.language
        base, head = (comparison.built(side, edit.change.name) for side in ("base", "head"))
        same_output = reference.output(language, base) == reference.output(language, head)
        trials.append(
            Trial(edit, loaded, result, same_output, _times(base, head) if edit.moves_code else None)
        )
    return trials


def _times(base: Path, head: Path) -> native.Times:
    brief = native.times(base, head, ROUNDS, cpu_time=True)
    return brief if brief.factor < SUSPICIOUS_FACTOR else native.times(base, head, MORE_ROUNDS, cpu_time=True)


def report(trials: list[Trial]) -> bool:
    """Return whether every edit was sound and rightly judged, having printed the figures."""
    print(f"{table('Program', _by_program(trials), _VERDICTS)}\n")
    if timed := [trial for trial in trials if trial.times]:
        print("The slower side's native CPU time over the faster side's, without the study's load:\n")
        print(f"{table('Program', _by_program(timed), _TIMES)}\n")
    for trial in trials:
        if not trial.same_output:
            print(f"- Unsound case, whose output changed: {trial}")
        elif trial.false:
            print(f"- False: {trial}")
    return all(trial.same_output and not trial.false for trial in trials)


def _by_program(trials: list[Trial]) -> dict[str, list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.edit.program, []).append(trial)
    return groups


def _part(text: str) -> slice:
    match = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError("write I/N, such as 2/4, with I from 1 to N")
    return slice(int(match[1]) - 1, None, int(match[2]))


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument(
        "--part", type=_part, default="1/1", metavar="I/N", help="only every Nth edit, from the Ith"
    )
    options = parser.parse_args()
    edits = [edit for edit in all_edits() if options.case in edit.change.name][options.part]
    if not edits:
        raise SystemExit("No edit is left. Give --case a part of an edit's name, or ask for fewer parts.")
    start, load = time.monotonic(), os.getloadavg()[0]
    with workspace(options.keep) as folder:
        trials = trials_of(edits, folder)
    print(f"Harmless edits, {time.monotonic() - start:.0f} s, from a load average of {load:.1f}\n")
    return int(not report(trials))


if __name__ == "__main__":
    sys.exit(main())
