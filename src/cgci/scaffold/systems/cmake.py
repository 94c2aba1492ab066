"""Find a CMake project's benchmarks, by configuring it and reading what CMake says of its targets."""

import re
import shlex
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from cgci.scaffold import build_options, flags, naming, packages
from cgci.scaffold.build_options import ConfigureAttempt, OptionValues
from cgci.scaffold.plan import BenchmarkProgram, ProjectPlan
from cgci.scaffold.project_copy import BuildSystemError, ProjectCopy
from cgci.scaffold.systems import cmake_files, ctest
from cgci.scaffold.systems.cmake_files import LISTS_FILE, CMakeTarget, MissingFlag
from cgci.scaffold.systems.ctest import CTestCommand

NAME = "CMake"
BUILD_FILES = (LISTS_FILE,)

_TRUE_VALUES = ("1", "ON", "YES", "TRUE", "Y")
_ENABLED_IN_PRESET = re.compile(r'"(\w+)"\s*:\s*(?:\{[^{}]*"value"\s*:\s*)?(?:true|"ON"|"TRUE")')
_GOOGLE_BENCHMARK_LIBRARY = re.compile(r"(^-l|\blib)benchmark(_main)?(\.|$)")


def propose(project: ProjectCopy) -> ProjectPlan | None:
    """Return a plan with the options that bring out the most benchmarks, or None if there are none."""
    if not project.declares_project(LISTS_FILE):
        return None
    project.require_tool("cmake", "Install it: on Debian or Ubuntu, `sudo apt-get install cmake`.")
    return build_options.search(partial(_try_options, project))


def _try_options(project: ProjectCopy, overrides: OptionValues) -> ConfigureAttempt:
    build = project.root / project.build_folder_name()
    setup = ["cmake", "-B", build.name, "-DCMAKE_BUILD_TYPE=RelWithDebInfo"]
    setup += [f"-D{name}={'ON' if is_on else 'OFF'}" for name, is_on in overrides.items()]
    try:
        targets = _configure(project, build, setup)
    except BuildSystemError as error:
        return ConfigureAttempt(overrides=overrides, options=_read_options(project, build), outcome=error)
    options = _read_options(project, build)  # This comes first, because making the plan may configure again.
    plan = _make_plan(project, build, setup, targets)
    return ConfigureAttempt(overrides=overrides, options=options, outcome=plan)


def _configure(project: ProjectCopy, build: Path, setup: list[str]) -> list[CMakeTarget]:
    """Run the command `setup` with an empty build folder, and return the targets."""
    # Starting afresh means that the command which is proposed is one that worked.
    shutil.rmtree(build, ignore_errors=True)
    cmake_files.request_replies(build)
    project.run(setup)
    return list(cmake_files.targets(project, build))


def _read_options(project: ProjectCopy, build: Path) -> OptionValues:
    """Return the on/off options. They come from the cache, as the file API says nothing after a failure."""
    options = cmake_files.cache_entries(build, "BOOL")
    # A preset may set one that no `option()` declares.
    for presets in project.repository_files(["CMakePresets.json"]):
        for name in _ENABLED_IN_PRESET.findall(project.read(presets)):
            if naming.says_benchmark(name):
                options.setdefault(name, "OFF")
    return {name: value.upper() in _TRUE_VALUES for name, value in options.items()}


def _make_plan(
    project: ProjectCopy, build: Path, setup: list[str], targets: list[CMakeTarget]
) -> ProjectPlan:
    """Return the plan for a project that `setup` has just configured in `build`."""
    executables = [target for target in targets if target.executable]
    benchmarks = naming.likely_benchmarks(executables, _descriptive_names)
    external_inputs = cmake_files.external_inputs(build)
    paths = {target.name: build / target.executable for target in benchmarks if target.executable}
    tests = list(ctest.list_commands(project, build, paths.values())) if benchmarks else []
    programs = []
    for target in benchmarks:
        programs += _benchmark_programs(project, target, paths[target.name], tests)
    setup, notes = _optimised_setup(project, build, setup, targets, goals=list(paths))
    for target in benchmarks:
        notes += flags.notes_on_stripping(target.name, target.link_flags)
    product_targets = [target for target in targets if target not in benchmarks or target.is_installed]
    # Configuring needs every target's libraries, though few of the targets are built.
    link_flags = [flag for target in targets for flag in target.link_flags]
    return ProjectPlan(
        build=f"{shlex.join(setup)}\n{shlex.join(['cmake', '--build', build.name, '--target', *paths])}",
        programs=programs,
        product_sources=frozenset(source for target in product_targets for source in target.sources),
        packages=packages.needed_for(link_flags, external_inputs),
        notes=notes,
    )


def _descriptive_names(target: CMakeTarget) -> list[str]:
    """Return the names that may mark a target as a benchmark, among them Google Benchmark's library."""
    libraries = [flag for flag in target.link_flags if _GOOGLE_BENCHMARK_LIBRARY.search(flag)]
    return naming.descriptive_names(target.name, target.sources) + libraries


def _benchmark_programs(
    project: ProjectCopy, target: CMakeTarget, executable: Path, tests: list[CTestCommand]
) -> list[BenchmarkProgram]:
    """Return a benchmark for each way in which the tests start an executable, or else one plain run of it."""
    executable = project.tree / project.path_in_tree(executable)  # This resolves any `..`.
    # Going backwards leaves the first of several tests that do the same.
    distinct = {
        repr((test.args, test.cwd, test.env)): test for test in reversed(tests) if test.program == executable
    }
    commands = sorted(distinct.values(), key=lambda test: test.name)
    if not commands:
        cwd = project.guess_cwd(executable, target.sources)
        commands = [CTestCommand(name=target.name, program=executable, args=[], cwd=cwd, env={})]
    return [
        BenchmarkProgram(
            name=command.name if len(commands) > 1 else target.name,
            run=project.command_line(executable, command.args, command.cwd),
            cwd=project.path_in_tree(command.cwd),
            sources=target.sources,
            env={name: project.with_relative_paths(text, command.cwd) for name, text in command.env.items()},
        )
        for command in commands
    ]


def _optimised_setup(
    project: ProjectCopy, build: Path, setup: list[str], targets: list[CMakeTarget], *, goals: list[str]
) -> tuple[list[str], list[str]]:
    """Return the setup command that leaves the fewest flags missing, and a note if any still are.

    A project may set its own build type or flags, so each way of adding to them is tried.
    """
    missing = _missing_flags(targets, goals)
    if not missing:
        return setup, []
    best = setup
    for definitions in _ways_to_add(build, missing):
        extended = [*setup, *definitions]
        with suppress(BuildSystemError):
            still_missing = _missing_flags(_configure(project, build, extended), goals)
            if len(still_missing) < len(missing):
                best, missing = extended, still_missing
        if not missing:
            return best, []
    needed = " ".join(sorted({entry.flag for entry in missing}))
    names = ", ".join(sorted({f"`{entry.target}`" for entry in missing}))
    return best, [f"Found no way to add `{needed}` to {names}. Add it in {LISTS_FILE}."]


def _ways_to_add(build: Path, missing: set[MissingFlag]) -> list[list[str]]:
    """Return `-D` options that add the flags to every build type, and ones that add them to that in use."""
    cached = cmake_files.cache_entries(build, "STRING")
    build_type = cmake_files.build_type(build).upper()
    for_every_type = []
    for_type_in_use = []
    for language in sorted({entry.language for entry in missing}):
        needed = sorted({entry.flag for entry in missing if entry.language == language})
        # This variable's cached value is not kept, because it is only this machine's CFLAGS.
        for_every_type.append(f"-DCMAKE_{language}_FLAGS={' '.join(needed)}")
        variable = f"CMAKE_{language}_FLAGS_{build_type}"
        kept = cached.get(variable, "").split()
        for_type_in_use.append(f"-D{variable}={' '.join([*kept, *needed])}")
    return [for_every_type, for_type_in_use]


def _missing_flags(targets: list[CMakeTarget], goals: list[str]) -> set[MissingFlag]:
    """Return the flags missing from the targets named in `goals`, and from all that they depend on."""
    unvisited = {target.id: target for target in targets}
    pending = [target.id for target in targets if target.name in goals]
    missing: set[MissingFlag] = set()
    while pending:
        if target := unvisited.pop(pending.pop(), None):
            missing |= target.missing_flags
            pending += target.dependency_ids
    return missing
