"""The regressions in planted.toml, applied to their programs."""

import tomllib
from pathlib import Path

from cases import Case, Program


def planted_cases(program: Program) -> list[Case]:
    edits = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    cases = []
    for edit in edits.get(program.name, []):
        if program.source.count(edit["old"]) != 1:
            raise SystemExit(f"{program.name}, {edit['name']}: `old` must occur once in {program.file}.")
        source = program.source.replace(edit["old"], edit["new"])
        cases.append(Case(edit["name"], source, edit.get("event", "Ir")))
    return cases
