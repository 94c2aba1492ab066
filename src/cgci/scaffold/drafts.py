"""The text of cgci.toml and of the workflow."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from cgci.scaffold.plan import Plan, Program

_WORKFLOW = """\
name: cgci

on:
  push:
    branches: [{branch}]
  pull_request:
    types: [opened, synchronize, reopened, edited] # an edit can accept a regression

permissions: {{}}

jobs:
  cgci:
    runs-on: ubuntu-latest
    permissions:
      contents: write # records each push on the branch cgci-history
      pull-requests: write # the comment
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/cgci@v1
        with:
"""


def configuration(plan: Plan, project: PurePosixPath) -> str:
    return "\n".join(_configuration_lines(plan, project)) + "\n"


def workflow(plan: Plan, branch: str) -> str:
    inputs = {**plan.inputs, "packages": " ".join(sorted(plan.packages)), "history": True}
    lines = (f"{'':10}{name}: {_scalar(value)}\n" for name, value in inputs.items() if value != "")
    # The filter is a pattern, and these are the only ones of its marks that a branch's name may hold.
    return _WORKFLOW.format(branch=_scalar(re.sub(r"[+!\]]", r"\\\g<0>", branch))) + "".join(lines)


def _configuration_lines(plan: Plan, project: PurePosixPath) -> Iterator[str]:
    if plan.build:
        enter = f"cd {shlex.quote(f'./{project}')}\n" if project.parts else ""
        yield "# Builds one revision in a clean tree: optimised, and with debug information."
        yield f"build = {_script(enter + plan.build)}\n"
    yield "# The benchmarks' own sources and inputs. Head's copy is used on both sides, so never list"
    yield "# the code that they measure."
    yield f"harness = [{', '.join(map(_string, plan.harness))}]\n"
    yield "# The rise, in percent, that is a regression."
    yield "[limits]\nIr = 1.0  # instructions\n"
    yield "# Each must do a fixed amount of work. cgci sees to that for Google Benchmark and Criterion."
    for number, (name, program) in enumerate(zip(_names(plan.programs), plan.programs, strict=True)):
        yield "\n[[benchmark]]" if number else "[[benchmark]]"
        yield f"name = {_string(name)}\nrun = {_string(program.run)}"
        if program.cwd.parts:
            yield f"cwd = {_string(str(program.cwd))}"
        if program.env:
            yield f"env = {{ {', '.join(f'{_string(k)} = {_string(v)}' for k, v in program.env.items())} }}"


def _names(programs: Sequence[Program]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for program in programs:
        seen[program.name] += 1
        yield program.name if seen[program.name] == 1 else f"{program.name} ({seen[program.name]})"


def _string(text: str) -> str:
    """JSON's strings are TOML's and YAML's too, but for DEL."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def _script(text: str) -> str:
    """A literal string, where it can be, keeps the shell's quotes and backslashes readable."""
    if "'''" in text or not text.replace("\n", "").isprintable() or not re.search(r'[\n"\\]', text):
        return _string(text)
    return f"'''\n{text}\n'''"


def _scalar(value: str | bool) -> str:
    return _string(value) if isinstance(value, str) else json.dumps(value)
