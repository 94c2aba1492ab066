"""Render a plan as the text of cgci.toml and of the workflow."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from cgci.scaffold.plan import BenchmarkProgram, ProjectPlan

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
_INPUT_INDENT = " " * 10  # The inputs go under the template's last `with:`.


def render_configuration(plan: ProjectPlan, project_folder: PurePosixPath) -> str:
    """Return the text of cgci.toml, for a project that lies in `project_folder` of the repository."""
    return "\n".join(_configuration_lines(plan, project_folder)) + "\n"


def render_workflow(plan: ProjectPlan, default_branch: str) -> str:
    """Return the text of a workflow that measures pull requests and pushes to the default branch."""
    # The filter is a pattern, and these are the only ones of its marks that a branch's name may hold.
    branch_filter = re.sub(r"[+!\]]", r"\\\g<0>", default_branch)
    inputs = {**plan.action_inputs, "packages": " ".join(sorted(plan.packages)), "history": True}
    lines = [
        f"{_INPUT_INDENT}{name}: {_yaml_scalar(value)}\n" for name, value in inputs.items() if value != ""
    ]
    return _WORKFLOW.format(branch=_yaml_scalar(branch_filter)) + "".join(lines)


def _configuration_lines(plan: ProjectPlan, project_folder: PurePosixPath) -> Iterator[str]:
    if plan.build:
        enter_folder = f"cd {shlex.quote(f'./{project_folder}')}\n" if project_folder.parts else ""
        yield "# Builds one revision in a clean tree: optimised, and with debug information."
        yield f"build = {_toml_script(enter_folder + plan.build)}\n"
    yield "# The benchmarks' own sources and inputs. Head's copy is used on both sides, so never list"
    yield "# the code that they measure."
    yield f"harness = [{', '.join(map(_quote, plan.harness))}]\n"
    yield "# The rise, in percent, that is a regression."
    yield "[limits]\nIr = 1.0  # instructions\n"
    yield "# Each must do a fixed amount of work. cgci sees to that for Google Benchmark and Criterion."
    named_programs = zip(_unique_names(plan.programs), plan.programs, strict=True)
    yield "\n\n".join(_benchmark_table(name, program) for name, program in named_programs)


def _benchmark_table(name: str, program: BenchmarkProgram) -> str:
    lines = ["[[benchmark]]", f"name = {_quote(name)}", f"run = {_quote(program.run)}"]
    if program.cwd.parts:
        lines.append(f"cwd = {_quote(str(program.cwd))}")
    if program.env:
        variables = ", ".join(f"{_quote(key)} = {_quote(value)}" for key, value in program.env.items())
        lines.append(f"env = {{ {variables} }}")
    return "\n".join(lines)


def _unique_names(programs: Sequence[BenchmarkProgram]) -> Iterator[str]:
    """Yield each program's name, numbering those that repeat: `sort`, `sort (2)`, `sort (3)`."""
    seen: Counter[str] = Counter()
    for program in programs:
        seen[program.name] += 1
        yield program.name if seen[program.name] == 1 else f"{program.name} ({seen[program.name]})"


def _quote(text: str) -> str:
    """Return a quoted string for TOML or YAML. Both read JSON's strings, except that DEL must be escaped."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def _toml_script(script: str) -> str:
    """Return a shell script as a TOML string. A literal one keeps its quotes and backslashes readable."""
    can_be_literal = "'''" not in script and script.replace("\n", "").isprintable()
    would_need_escapes = re.search(r'[\n"\\]', script)
    if can_be_literal and would_need_escapes:
        return f"'''\n{script}\n'''"
    return _quote(script)


def _yaml_scalar(value: str | bool) -> str:
    return _quote(value) if isinstance(value, str) else json.dumps(value)
