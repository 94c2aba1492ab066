"""Find a GNU Make project's benchmarks, through its database and its dry runs."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from cgci.scaffold import flags, naming, packages
from cgci.scaffold.plan import BenchmarkProgram, ProjectPlan
from cgci.scaffold.project_copy import ProjectCopy
from cgci.scaffold.systems import make_dry_run
from cgci.scaffold.systems.make_dry_run import DryRunCommand

NAME = "Make"
BUILD_FILES = ("GNUmakefile", "makefile", "Makefile")  # This is the order in which make tries them.

_TARGET = re.compile(r"(?m)^(?<!# Not a target:\n)([^#\s.%][^:=%\n]*)::?(?: [^=\n]*)?$")
_NEEDS_SHELL = re.compile("[$`<>*]")
_PROGRAM_SUFFIXES = ("", ".out", ".exe", ".bin", ".x")
_EMPTY_GOAL = "cgci-has-no-goal"
_DEFAULT_GOAL = ""


def propose(project: ProjectCopy) -> ProjectPlan | None:
    """Return a plan for the benchmarks that the Makefile would link, or None if there are none."""
    project.require_tool("make", "Install it: on Debian or Ubuntu, `sudo apt-get install make`.")
    database = _read_database(project)
    targets = set(_TARGET.findall(database.rpartition("\n# Files\n")[2]))
    commands_by_goal = _dry_run_likely_goals(project, targets)
    commands = [command for goal_commands in commands_by_goal.values() for command in goal_commands]

    links: dict[Path, DryRunCommand] = {}
    for command in commands:
        if command.executable:
            links.setdefault(command.executable, command)
    sources = {program: _linked_sources(project, link, commands) for program, link in links.items()}
    benchmarks = naming.likely_benchmarks(
        sorted(links), lambda program: naming.descriptive_names(program.name, sources[program])
    )
    if not benchmarks:
        return None

    goals = dict.fromkeys(_goal_for(project, program, targets, commands_by_goal) for program in benchmarks)
    build, notes = _optimised_build(project, [goal for goal in goals if goal != _DEFAULT_GOAL], database)
    for program in benchmarks:
        notes += flags.notes_on_stripping(program.name, links[program].words)
    compiled = frozenset(project.repository_files(file for command in commands for file in command.sources))
    in_benchmarks = {source for program in benchmarks for source in sources[program]}
    in_other_programs = {source for program in links.keys() - benchmarks for source in sources[program]}
    return ProjectPlan(
        build=build,
        programs=[_benchmark_program(project, program, sources[program], commands) for program in benchmarks],
        product_sources=(compiled - in_benchmarks) | in_other_programs,
        packages=packages.needed_for(word for program in benchmarks for word in links[program].words),
        notes=notes,
    )


def _read_database(project: ProjectCopy) -> str:
    """Return make's listing of its rules and variables.

    The goal has nothing to do, so this fails only for a Makefile that cannot be read.
    """
    empty_goal = [f"--eval={_EMPTY_GOAL}: ;", _EMPTY_GOAL]
    return project.run(["make", "--dry-run", "--print-data-base", "--no-builtin-rules", *empty_goal])


def _dry_run_likely_goals(project: ProjectCopy, targets: set[str]) -> dict[str, list[DryRunCommand]]:
    """Return the commands for each target that is named like a benchmark, and last for the default goal."""
    # The default goal can reach a program that only a pattern rule names.
    default_commands = _dry_run(project, "make")
    commands_by_goal = {
        target: _dry_run(project, shlex.join(["make", target]))
        for target in sorted(targets)
        if naming.hints_at_benchmark(target) and Path(target).suffix in _PROGRAM_SUFFIXES
    }
    return commands_by_goal | {_DEFAULT_GOAL: default_commands}


def _dry_run(project: ProjectCopy, build: str) -> list[DryRunCommand]:
    """Return the commands that `build`, a shell command which ends in a call of make, would run."""
    # A recursive make may fail for want of a file that the outer one only pretended to make.
    output = project.run(f"{build} --dry-run --keep-going --print-directory", may_fail=True)
    return list(make_dry_run.parse(output, project.root))


def _linked_sources(
    project: ProjectCopy, link: DryRunCommand, commands: list[DryRunCommand]
) -> list[PurePosixPath]:
    """Return the sources that `link` compiles itself, and those of the object files that it names."""
    inputs = {link.resolve(word) for word in link.words} - {link.output}
    sources = list(link.sources)
    for command in commands:
        if command.output in inputs:
            sources += command.sources
    return project.repository_files(dict.fromkeys(sources))


def _goal_for(
    project: ProjectCopy, program: Path, targets: set[str], commands_by_goal: dict[str, list[DryRunCommand]]
) -> str:
    """Return the program itself if it is a target, or else the goal that links it in the fewest commands.

    The program is the better goal, since one such as `bench` tends to run it too.
    """
    name = os.path.relpath(program, project.root)
    if name in targets:
        return name
    linking_goals = [
        goal
        for goal, commands in commands_by_goal.items()
        if any(command.executable == program for command in commands)
    ]
    return min(linking_goals, key=lambda goal: len(commands_by_goal[goal]))


def _benchmark_program(
    project: ProjectCopy, program: Path, sources: list[PurePosixPath], commands: list[DryRunCommand]
) -> BenchmarkProgram:
    """Describe a benchmark, with the arguments that the Makefile first gives it without needing a shell."""
    cwd = project.root
    args: list[str] = []
    for command in commands:
        if command.resolve(command.words[0]) == program and not _NEEDS_SHELL.search("".join(command.words)):
            cwd, args = command.cwd, command.words[1:]
            break
    return BenchmarkProgram(
        name=program.name,
        run=project.command_line(program, args, cwd),
        cwd=project.path_in_tree(cwd),
        sources=sources,
    )


def _optimised_build(project: ProjectCopy, goals: list[str], database: str) -> tuple[str, list[str]]:
    """Return the first command whose dry run compiles everything optimised and with debug information.

    If there is none, return the plain command. The list holds a note to the user in that case.
    """
    plain = shlex.join(["make", *goals])
    plain_compiles = _compile_commands(project, plain)
    if not _any_flag_missing(plain_compiles):
        return plain, []
    needed = "-g" if all(flags.is_optimised(command.words) for command in plain_compiles) else "-O2 -g"
    for build in _builds_with_flags(project, needed, goals, database):
        compiles = _compile_commands(project, build)
        if len(compiles) == len(plain_compiles) and not _any_flag_missing(compiles):
            return build, []
    return plain, [f"Found no way to add `{needed}` to every compiler command. Add it in the Makefile."]


def _compile_commands(project: ProjectCopy, build: str) -> list[DryRunCommand]:
    return [command for command in _dry_run(project, build) if command.sources]


def _any_flag_missing(compiles: list[DryRunCommand]) -> bool:
    return any(flags.missing(command.words) for command in compiles)


def _builds_with_flags(project: ProjectCopy, needed: str, goals: list[str], database: str) -> Iterator[str]:
    """Yield the commands that may add the `needed` flags. `make CFLAGS=...` would discard the Makefile's."""
    # A second makefile, on standard input, appends to the flags.
    makefile = next(name for name in BUILD_FILES if (project.root / name).exists())
    print_rules = shlex.join(["printf", rf"override %s += {needed}\n", "CFLAGS", "CXXFLAGS"])
    yield f"{print_rules} | {shlex.join(['make', '-f', makefile, '-f', '-', *goals])}"
    # Flags in the compiler's name reach a recursive make too, and a rule that ignores CFLAGS.
    compilers = dict(re.findall(r"(?m)^(CC|CXX) :?= (.+)$", database))
    variables = [f"{name}={compiler} {needed}" for name, compiler in sorted(compilers.items())]
    yield shlex.join(["make", *variables, *goals])
