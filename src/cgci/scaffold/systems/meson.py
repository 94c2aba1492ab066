"""Find a Meson project's benchmarks, through `meson introspect`."""

import json
import os
import shlex
import shutil
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from cgci.scaffold import build_options, naming, packages
from cgci.scaffold.build_options import ConfigureAttempt, OptionValues
from cgci.scaffold.plan import BenchmarkProgram, ProjectPlan
from cgci.scaffold.project_copy import BuildSystemError, ProjectCopy

_BUILD_FILE = "meson.build"

NAME = "Meson"
BUILD_FILES = (_BUILD_FILE,)


def propose(project: ProjectCopy) -> ProjectPlan | None:
    """Return a plan with the options that bring out the most benchmarks, or None if there are none."""
    if not project.declares_project(_BUILD_FILE):
        return None
    for tool, package in (("meson", "meson"), ("ninja", "ninja-build")):
        project.require_tool(tool, f"Install it: on Debian or Ubuntu, `sudo apt-get install {package}`.")
    return build_options.search(partial(_try_options, project, _default_options(project)))


def _default_options(project: ProjectCopy) -> dict[str, bool | str]:
    """Return the project's own boolean and feature options. A feature is enabled, disabled or auto."""
    # Given the source, Meson lists the options without configuring, which may fail.
    listing = project.run(["meson", "introspect", "--buildoptions", _BUILD_FILE], may_fail=True)
    if not listing.startswith("["):
        return {}
    own_options = [option for option in json.loads(listing) if option["section"] == "user"]
    return {
        option["name"]: option["value"]
        for option in own_options
        if option["type"] == "boolean" or "auto" in option.get("choices", [])
    }


def _try_options(
    project: ProjectCopy, defaults: dict[str, bool | str], overrides: OptionValues
) -> ConfigureAttempt:
    build_folder = project.build_folder_name()
    shutil.rmtree(project.root / build_folder, ignore_errors=True)
    setup = ["meson", "setup", build_folder, "--buildtype=debugoptimized", "-Db_ndebug=true"]
    for name, is_on in overrides.items():
        on, off = ("true", "false") if isinstance(defaults[name], bool) else ("enabled", "disabled")
        setup.append(f"-D{name}={on if is_on else off}")
    options = {name: value in (True, "enabled") for name, value in defaults.items()} | dict(overrides)
    try:
        project.run(setup)
    except BuildSystemError as error:
        return ConfigureAttempt(overrides=overrides, options=options, outcome=error)
    introspection = json.loads(project.run(["meson", "introspect", "--all", build_folder]))
    plan = _make_plan(project, build_folder, setup, introspection)
    return ConfigureAttempt(overrides=overrides, options=options, outcome=plan)


def _make_plan(project: ProjectCopy, build_folder: str, setup: list[str], introspection: Any) -> ProjectPlan:
    """Return the plan for a project that `setup` has just configured in `build_folder`."""
    targets = introspection["targets"]
    executables = {
        _output_file(target): target
        for target in targets
        if target["type"] == "executable" and project.is_repository_file(target["defined_in"])
    }
    benchmarks = [entry for entry in introspection["benchmarks"] if entry["cmd"][0] in executables]
    if not benchmarks:  # Where nothing is declared with `benchmark()`, names are all there is to go by.
        benchmarks = _benchmarks_by_name(project, list(executables.values()))
    benchmark_targets = [executables[benchmark["cmd"][0]] for benchmark in benchmarks]

    dependency_ids = {target_id for benchmark in benchmarks for target_id in benchmark.get("depends", [])}
    goals = [
        os.path.relpath(_output_file(target), project.root / build_folder)
        for target in targets
        if target in benchmark_targets or target["id"] in dependency_ids
    ]
    # A declared benchmark may run the product itself.
    product_targets = [target for target in targets if target not in benchmark_targets or target["installed"]]
    return ProjectPlan(
        build=f"{shlex.join(setup)}\n{shlex.join(['ninja', '-C', build_folder, *goals])}",
        programs=[
            _benchmark_program(project, build_folder, benchmark, target)
            for benchmark, target in zip(benchmarks, benchmark_targets, strict=True)
        ],
        product_sources=frozenset(file for target in product_targets for file in _sources(project, target)),
        packages=_needed_packages(introspection["dependencies"]),
    )


def _benchmarks_by_name(project: ProjectCopy, executables: list[Any]) -> list[dict[str, Any]]:
    """Return the executables that are named like benchmarks, in the form that Meson gives a declared one."""
    likely = naming.likely_benchmarks(
        executables, lambda target: naming.descriptive_names(target["name"], _sources(project, target))
    )
    return [
        {
            "name": target["name"],
            "cmd": target["filename"],
            "workdir": project.guess_cwd(Path(_output_file(target)), _sources(project, target)),
        }
        for target in likely
    ]


def _benchmark_program(
    project: ProjectCopy, build_folder: str, benchmark: Any, target: Any
) -> BenchmarkProgram:
    cwd = benchmark["workdir"] or build_folder  # This is where Meson would start it.
    program, *args = benchmark["cmd"]
    # Meson adds the libraries' folders, which the program's own run path already names.
    env = {name: value for name, value in benchmark.get("env", {}).items() if name != "LD_LIBRARY_PATH"}
    return BenchmarkProgram(
        name=benchmark["name"],
        run=project.command_line(program, args, cwd),
        cwd=project.path_in_tree(cwd),
        sources=_sources(project, target),
        env={name: project.with_relative_paths(value, cwd) for name, value in env.items()},
    )


def _needed_packages(dependencies: Any) -> frozenset[str]:
    link_flags = [flag for dependency in dependencies for flag in dependency.get("link_args", [])]
    tools = {"meson", "pkg-config"} if link_flags else {"meson"}
    return packages.needed_for(link_flags) | tools


def _output_file(target: Any) -> str:
    return str(target["filename"][0])


def _sources(project: ProjectCopy, target: Any) -> list[PurePosixPath]:
    groups = target["target_sources"]
    return project.repository_files(source for group in groups for source in group.get("sources", []))
