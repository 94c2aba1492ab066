"""Meson, through `meson introspect`."""

import json
import os
import shlex
import shutil
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from cgci.scaffold import naming, packages, switches
from cgci.scaffold.plan import Plan, Program
from cgci.scaffold.site import RefusalError, Site
from cgci.scaffold.switches import Attempt, Switches

NAME = "Meson"
MARKERS = ("meson.build",)

_FEATURE = {True: "enabled", False: "disabled"}


def propose(site: Site) -> Plan | None:
    if not site.declares_project(MARKERS[0]):
        return None
    for tool, package in (("meson", "meson"), ("ninja", "ninja-build")):
        site.require(tool, f"Install it: on Debian or Ubuntu, `sudo apt-get install {package}`.")
    # Given the source, it lists the options without configuring, which may fail.
    listing = site.ask(["meson", "introspect", "--buildoptions", MARKERS[0]], may_fail=True)
    listed = json.loads(listing) if listing.startswith("[") else []
    defaults = {
        option["name"]: option["value"]
        for option in listed
        if option["section"] == "user"
        and (option["type"] == "boolean" or "auto" in option.get("choices", []))
    }
    return switches.search(partial(_configure, site, defaults))


def _configure(site: Site, defaults: dict[str, bool | str], chosen: Switches) -> Attempt:
    folder = site.unused("build")
    shutil.rmtree(site.root / folder, ignore_errors=True)
    setup = ["meson", "setup", folder, "--buildtype=debugoptimized", "-Db_ndebug=true"]
    for name, on in chosen.items():
        setup.append(f"-D{name}={str(on).lower() if isinstance(defaults[name], bool) else _FEATURE[on]}")
    options = {name: value in (True, "enabled") for name, value in defaults.items()} | dict(chosen)
    try:
        site.ask(setup)
    except RefusalError as error:
        return Attempt(options, error)
    about = json.loads(site.ask(["meson", "introspect", "--all", folder]))
    return Attempt(options, _plan(site, folder, setup, about))


def _plan(site: Site, folder: str, setup: list[str], about: Any) -> Plan:
    executables = {
        target["filename"][0]: target
        for target in about["targets"]
        if target["type"] == "executable" and site.own([target["defined_in"]])
    }
    # Where nothing is declared with `benchmark()`, names are all there is to go by.
    declared = [benchmark for benchmark in about["benchmarks"] if benchmark["cmd"][0] in executables] or [
        {"name": target["name"], "cmd": target["filename"], "workdir": _starting_folder(site, target)}
        for target in naming.likeliest(
            executables.values(), lambda target: site.clues(target["name"], _sources(site, target))
        )
    ]
    chosen = [executables[benchmark["cmd"][0]] for benchmark in declared]
    needed = {name for benchmark in declared for name in benchmark.get("depends", [])}
    outputs = [t["filename"][0] for t in about["targets"] if t in chosen or t["id"] in needed]
    build = ["ninja", "-C", folder, *(os.path.relpath(output, site.root / folder) for output in outputs)]
    libraries = [flag for dependency in about["dependencies"] for flag in dependency.get("link_args", [])]
    # A declared benchmark may run the product itself.
    others = [target for target in about["targets"] if target not in chosen or target["installed"]]
    return Plan(
        build=f"{shlex.join(setup)}\n{shlex.join(build)}",
        programs=[_program(site, folder, *pair) for pair in zip(declared, chosen, strict=True)],
        product=frozenset(source for target in others for source in _sources(site, target)),
        packages=packages.providing(libraries) | {"meson", *(["pkg-config"] if libraries else [])},
    )


def _starting_folder(site: Site, target: Any) -> Path:
    return site.starting_folder(Path(target["filename"][0]), _sources(site, target))


def _program(site: Site, folder: str, benchmark: Any, target: Any) -> Program:
    cwd = benchmark["workdir"] or folder  # where Meson would start it
    portable = partial(site.portable, cwd=cwd)
    program, *args = benchmark["cmd"]
    return Program(
        benchmark["name"],
        shlex.join([site.command(program, cwd), *map(portable, args)]),
        site.locate(cwd),
        _sources(site, target),
        # Meson adds the libraries' folders, which the program's own run path already names.
        {name: portable(v) for name, v in benchmark.get("env", {}).items() if name != "LD_LIBRARY_PATH"},
    )


def _sources(site: Site, target: Any) -> list[PurePosixPath]:
    return site.own(source for group in target["target_sources"] for source in group.get("sources", []))
