"""Measure how often `cgci compare` is wrong, with the valgrind on PATH.

The figures go to stdout and each case to stderr. Exits with 1 on a false verdict or a missed regression,
or if a case is not what it claims to be.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from cases import PROGRAMS, Case, Program
from harmless import harmless_cases
from options import parser_for, workspace
from outcomes import Outcome, outcomes_of
from planted import planted_cases
from sweep import sweep_cases
from tables import line, tables


def parse_options() -> argparse.Namespace:
    parser = parser_for(__doc__)
    names = [program.name for program in PROGRAMS]
    parser.add_argument("--program", action="append", choices=names, help="only this one; repeatable")
    return parser.parse_args()


def cases_of(program: Program) -> list[Case]:
    return sweep_cases(program) if program.sweep else harmless_cases(program) + planted_cases(program)


def study(options: argparse.Namespace, folder: Path) -> list[Outcome]:
    outcomes = []
    for program in PROGRAMS:
        cases = [case for case in cases_of(program) if options.case in case.name]
        if cases and (not options.program or program.name in options.program):
            found = outcomes_of(program, cases, folder / program.name)
            print(*map(line, found), sep="\n", file=sys.stderr)
            outcomes += found
    return outcomes


def main() -> int:
    options = parse_options()
    version = subprocess.check_output(["valgrind", "--version"], text=True).strip()
    start = time.monotonic()
    with workspace(options.keep) as folder:
        outcomes = study(options, folder)
    if not outcomes:
        raise SystemExit(f"No case has {options.case!r} in its name.")
    print(f"{version}, {time.monotonic() - start:.0f} s\n")
    return int(not report(outcomes))


def report(outcomes: list[Outcome]) -> bool:
    """Return whether every case was sound and rightly judged, having printed the figures."""
    print(f"{tables(outcomes)}\n")
    for outcome in outcomes:
        if outcome.unsound:
            print(f"- Unsound case: {line(outcome)}")
        elif outcome.wrong:
            print(f"- Wrong: {line(outcome)}")
        elif outcome.same_code and not outcome.exact:
            print(f"- Same code, but not exact: {line(outcome)}")
    return not any(outcome.wrong or outcome.unsound for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main())
