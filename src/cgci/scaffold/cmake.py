"""CMake, through its file API."""

import json
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from cgci.scaffold import naming, packages, switches
from cgci.scaffold.plan import Plan, Program
from cgci.scaffold.site import RefusalError, Site
from cgci.scaffold.switches import Attempt, Switches

NAME = "CMake"
MARKERS = ("CMakeLists.txt",)

_API = ".cmake/api/v1"
_QUERIES = ("codemodel-v2", "cmakeFiles-v1")
_LICENCE = re.compile(r"licen[cs]e|copying", re.IGNORECASE)


@dataclass(frozen=True)
class _Target:
    name: str
    program: str | None  # from the build folder; None unless it is one of the project's own executables
    sources: list[PurePosixPath]
    link_flags: list[str]
    lacks_debug_info: set[str]  # languages
    is_installed: bool


def propose(site: Site) -> Plan | None:
    if not site.declares_project(MARKERS[0]):
        return None
    site.require("cmake", "Install it: on Debian or Ubuntu, `sudo apt-get install cmake`.")
    return switches.search(partial(_configure, site))


def _configure(site: Site, chosen: Switches) -> Attempt:
    folder = site.unused("build")
    build = site.root / folder
    # Starting afresh means that the command which is proposed is one that worked.
    shutil.rmtree(build, ignore_errors=True)
    (build / _API / "query").mkdir(parents=True)
    for query in _QUERIES:
        (build / _API / "query" / query).touch()
    setup = ["cmake", "-B", folder, "-DCMAKE_BUILD_TYPE=RelWithDebInfo"]
    setup += (f"-D{name}={'ON' if on else 'OFF'}" for name, on in chosen.items())
    try:
        site.ask(setup)
    except RefusalError as error:
        return Attempt(_options(build), error)
    return Attempt(_options(build), _plan(site, folder, setup))


def _options(build: Path) -> Switches:
    """From the cache, since the file API says nothing after a failure."""
    cache = build / "CMakeCache.txt"
    text = cache.read_text(errors="replace") if cache.exists() else ""
    entries = re.findall(r"(?m)^([\w.+-]+):BOOL=(.*)$", text)
    return {name: value.upper() in ("1", "ON", "YES", "TRUE", "Y") for name, value in entries}


def _plan(site: Site, folder: str, setup: list[str]) -> Plan:
    replies = site.root / folder / _API / "reply"
    targets = list(_targets(site, replies))
    chosen = naming.likeliest(
        (target for target in targets if target.program),
        lambda target: [*site.clues(target.name, target.sources), *_frameworks(target)],
    )
    # Some projects set the build type themselves.
    languages = sorted({language for target in chosen for language in target.lacks_debug_info})
    setup = [*setup, *(f"-DCMAKE_{language}_FLAGS=-g" for language in languages)]
    build = ["cmake", "--build", folder, "--target", *(target.name for target in chosen)]
    read = [file["path"] for file in _reply(replies, "cmakeFiles-v1-*")["inputs"] if file.get("isExternal")]
    return Plan(
        build=f"{shlex.join(setup)}\n{shlex.join(build)}",
        programs=[
            Program(t.name, shlex.quote(site.command(Path(folder, t.program or ""))), site.folder, t.sources)
            for t in chosen
        ],
        product=frozenset(s for t in targets if t not in chosen or t.is_installed for s in t.sources),
        # Configuring needs every target's libraries, though few of the targets are built.
        packages=packages.providing((flag for target in targets for flag in target.link_flags), read),
    )


def _frameworks(target: _Target) -> list[str]:
    return [flag for flag in target.link_flags if re.search(r"(^-l|\blib)benchmark(_main)?(\.|$)", flag)]


def _targets(site: Site, replies: Path) -> Iterator[_Target]:
    model = _reply(replies, "codemodel-v2-*")["configurations"][0]
    borrowed = list(_borrowed_folders(site, model))
    for entry in sorted(model["targets"], key=lambda entry: entry["name"]):
        target = json.loads((replies / entry["jsonFile"]).read_bytes())
        if target["type"] == "UTILITY":  # such as one that formats every file
            continue
        home = site.locate(target["paths"]["source"])
        is_own = home / MARKERS[0] in site.files and not any(map(home.is_relative_to, borrowed))
        yield _Target(
            target["name"],
            target["artifacts"][0]["path"] if is_own and target["type"] == "EXECUTABLE" else None,
            site.own(source["path"] for source in target.get("sources", [])),
            _flags(target.get("link", {}).get("commandFragments", [])),
            {
                group["language"]
                for group in target.get("compileGroups", [])
                if not any(flag.startswith("-g") for flag in _flags(group.get("compileCommandFragments", [])))
            },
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


def _reply(replies: Path, pattern: str) -> Any:
    return json.loads(next(replies.glob(pattern)).read_bytes())
