"""Run a few cases of each study, in under a minute, for CI. Exits with 1 on a wrong verdict.

Its stopwatch cases are several times slower or faster on any CPU, so a shared machine does not upset them.
"""

import argparse
import sys
import time

import long
import stopwatch
import study
from cases import PROGRAMS
from options import workspace
from outcomes import outcomes_of
from pairs import all_pairs
from planted import planted_cases

HARMLESS_EDITS = 15
PLANTED_PROGRAM = "tokenizer"
PAIRS = ["system-calls/write-a-record", "sleeps/pause-between-batches", "branches/filter"]


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    start = time.monotonic()
    loops = [edit for edit in long.all_edits() if edit.change.file.endswith(".c")]
    edits = loops[:: len(loops) // HARMLESS_EDITS][:HARMLESS_EDITS]
    (program,) = (program for program in PROGRAMS if program.name == PLANTED_PROGRAM)
    pairs = [pair for pair in all_pairs() if pair.name in PAIRS]
    with workspace(None) as folder:
        passed = [
            long.report(long.trials_of(edits, folder / "harmless")),
            study.report(outcomes_of(program, planted_cases(program), folder / "planted")),
            stopwatch.report(stopwatch.trials_of(pairs, folder / "stopwatch")),
        ]
    print(f"\nThe short study {'passed' if all(passed) else 'failed'}, in {time.monotonic() - start:.0f} s.")
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
