"""CMake, through its file API."""

import json
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from cgci.scaffold import flags, naming, packages, switches
from cgci.scaffold.plan import Plan, Program
from cgci.scaffold.site import RefusalError, Site
from cgci.scaffold.switches import Attempt, Switches
from cgci.scaffold.systems import ctest

NAME = "CMake"
MARKERS = ("CMakeLists.txt",)

_API = ".cmake/api/v1"
_QUERIES = ("codemodel-v2", "cmakeFiles-v1")
_LICENCE = re.compile(r"licen[cs]e|copying", re.IGNORECASE)
_LANGUAGES = ("C", "CXX", "Fortran")  # whose compilers take -O2 and -g


@dataclass(frozen=True)
class _Target:
    id: str
    name: str
    program: str | None  # from the build folder; None unless it is one of the project's own executables
    sources: list[PurePosixPath]
    link_flags: list[str]
    lacks: set[tuple[str, str]]  # languages, each with a flag that it needs
    dependencies: list[str]
    is_installed: bool


def propose(site: Site) -> Plan | None:
    if not site.declares_project(MARKERS[0]):
        return None
    site.require("cmake", "Install it: on Debian or Ubuntu, `sudo apt-get install cmake`.")
    return switches.search(partial(_configure, site))


def _configure(site: Site, chosen: Switches) -> Attempt:
    build = site.root / site.unused("build")
    setup = ["cmake", "-B", build.name, "-DCMAKE_BUILD_TYPE=RelWithDebInfo"]
    setup += (f"-D{name}={'ON' if on else 'OFF'}" for name, on in chosen.items())
    try:
        targets = _set_up(site, build, setup)
    except RefusalError as error:
        return Attempt(_options(site, build), error)
    return Attempt(_options(site, build), _plan(site, build, setup, targets))


def _set_up(site: Site, build: Path, setup: list[str]) -> list[_Target]:
    # Starting afresh means that the command which is proposed is one that worked.
    shutil.rmtree(build, ignore_errors=True)
    (build / _API / "query").mkdir(parents=True)
    for query in _QUERIES:
        (build / _API / "query" / query).touch()
    site.ask(setup)
    return list(_targets(site, build))


def _cache(build: Path, kind: str) -> dict[str, str]:
    cache = build / "CMakeCache.txt"
    text = cache.read_text(errors="replace") if cache.exists() else ""
    return dict(re.findall(rf"(?m)^([\w.+-]+):{kind}=(.*)$", text))


def _options(site: Site, build: Path) -> Switches:
    """From the cache, since the file API says nothing after a failure."""
    # A preset may set one that no `option()` declares.
    presets = " ".join(map(site.read, site.own(["CMakePresets.json"])))
    preset = re.findall(r'"(\w+)"\s*:\s*(?:\{[^{}]*"value"\s*:\s*)?(?:true|"ON"|"TRUE")', presets)
    entries = _cache(build, "BOOL")
    entries |= {name: "OFF" for name in preset if naming.says_benchmark(name) and name not in entries}
    return {name: value.upper() in ("1", "ON", "YES", "TRUE", "Y") for name, value in entries.items()}


def _plan(site: Site, build: Path, setup: list[str], targets: list[_Target]) -> Plan:
    chosen = naming.likeliest(
        (target for target in targets if target.program),
        lambda target: [*site.clues(target.name, target.sources), *_frameworks(target)],
    )
    read = [file["path"] for file in _reply(build, "cmakeFiles-v1-*")["inputs"] if file.get("isExternal")]
    paths = {target.name: build / target.program for target in chosen if target.program}
    uses = list(ctest.uses(site, build, paths.values())) if chosen else []
    programs = [program for t in chosen for program in _programs(site, t, paths[t.name], uses)]
    setup, notes = _optimised(site, build, setup, targets, list(paths))
    return Plan(
        build=f"{shlex.join(setup)}\n{shlex.join(['cmake', '--build', build.name, '--target', *paths])}",
        programs=programs,
        product=frozenset(s for t in targets if t not in chosen or t.is_installed for s in t.sources),
        # Configuring needs every target's libraries, though few of the targets are built.
        packages=packages.providing((flag for target in targets for flag in target.link_flags), read),
        notes=[*notes, *(note for t in chosen for note in flags.stripping(t.name, t.link_flags))],
    )


def _programs(site: Site, target: _Target, path: Path, uses: list[ctest.Use]) -> list[Program]:
    """One for each way in which the tests start it."""
    path = site.tree / site.locate(path)
    ways = {repr((use.args, use.cwd, use.env)): use for use in reversed(uses) if use.program == path}
    plain = ctest.Use(target.name, path, [], site.starting_folder(path, target.sources), {})
    return [
        Program(
            use.name if len(ways) > 1 else target.name,
            shlex.join([site.command(path, use.cwd), *(site.portable(arg, use.cwd) for arg in use.args)]),
            site.locate(use.cwd),
            target.sources,
            {name: site.portable(value, use.cwd) for name, value in use.env.items()},
        )
        for use in sorted(ways.values(), key=lambda use: use.name) or [plain]
    ]


def _optimised(
    site: Site, build: Path, setup: list[str], targets: list[_Target], goals: list[str]
) -> tuple[list[str], list[str]]:
    """A project may set its own build type or flags, so each way of adding to them is tried."""
    best, left = setup, _lacks(targets, goals)
    for settings in _adding(build, left) if left else []:
        with suppress(RefusalError):
            lacks = _lacks(_set_up(site, build, [*setup, *settings]), goals)
            if len(lacks) < len(left):
                best, left = [*setup, *settings], lacks
        if not left:
            break
    needed = " ".join(sorted({flag for _, _, flag in left}))
    names = ", ".join(sorted({f"`{name}`" for name, _, _ in left}))
    return best, [f"Found no way to add `{needed}` to {names}. Add it in {MARKERS[0]}."] if left else []


def _adding(build: Path, lacks: set[tuple[str, str, str]]) -> list[list[str]]:
    """To the flags of every build type, or to those of the one in use."""
    cached = _cache(build, "STRING")
    build_type = _reply(build, "codemodel-v2-*")["configurations"][0]["name"].upper()

    def settings(suffix: str) -> Iterator[str]:
        for language in sorted({language for _, language, _ in lacks}):
            name = f"CMAKE_{language}_FLAGS{suffix}"
            kept = cached.get(name, "").split() if suffix else []  # the others are this machine's CFLAGS
            needed = sorted({flag for _, lacking, flag in lacks if lacking == language})
            yield f"-D{name}={' '.join([*kept, *needed])}"

    return [list(settings("")), list(settings(f"_{build_type}"))]


def _lacks(targets: list[_Target], goals: list[str]) -> set[tuple[str, str, str]]:
    """The target, language and flag of each lack in what the goals are built from."""
    by_id = {target.id: target for target in targets}
    built = [target for target in targets if target.name in goals]
    for target in built:  # which grows
        built += (by_id[id_] for id_ in target.dependencies if id_ in by_id and by_id[id_] not in built)
    return {(target.name, *lack) for target in built for lack in target.lacks}


def _frameworks(target: _Target) -> list[str]:
    return [flag for flag in target.link_flags if re.search(r"(^-l|\blib)benchmark(_main)?(\.|$)", flag)]


def _targets(site: Site, build: Path) -> Iterator[_Target]:
    model = _reply(build, "codemodel-v2-*")["configurations"][0]
    borrowed = list(_borrowed_folders(site, model))
    for entry in sorted(model["targets"], key=lambda entry: entry["name"]):
        target = json.loads((build / _API / "reply" / entry["jsonFile"]).read_bytes())
        if target["type"] == "UTILITY":  # such as one that formats every file
            continue
        home = site.locate(target["paths"]["source"])
        is_own = home / MARKERS[0] in site.files and not any(map(home.is_relative_to, borrowed))
        yield _Target(
            target["id"],
            target["name"],
            target["artifacts"][0]["path"] if is_own and target["type"] == "EXECUTABLE" else None,
            site.own(source["path"] for source in target.get("sources", [])),
            _flags(target.get("link", {}).get("commandFragments", [])),
            {
                (group["language"], flag)
                for group in target.get("compileGroups", [])
                if group["language"] in _LANGUAGES
                for flag in flags.lacking(_flags(group.get("compileCommandFragments", [])))
            },
            [dependency["id"] for dependency in target.get("dependencies", [])],
            "install" in target,
        )


def _borrowed_folders(site: Site, model: Any) -> Iterator[PurePosixPath]:
    """A copy of someone else's project has a `project()` and a licence of its own."""
    licensed = {file.parent for file in site.files if _LICENCE.match(file.name)}
    for project in model["projects"][1:]:
        folder = site.locate(model["directories"][project["directoryIndexes"][0]]["source"])
        if folder in licensed and not site.folder.is_relative_to(folder):
            yield folder


def _flags(fragments: Any) -> list[str]:
    return [flag for fragment in fragments for flag in fragment["fragment"].split()]


def _reply(build: Path, pattern: str) -> Any:
    return json.loads(next((build / _API / "reply").glob(pattern)).read_bytes())
