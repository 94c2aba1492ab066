"""Read what CMake leaves in a build folder: its cache, and the replies of its file API."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from cgci.scaffold import flags
from cgci.scaffold.project_copy import ProjectCopy

LISTS_FILE = "CMakeLists.txt"

_API = ".cmake/api/v1"
_CODE_MODEL = "codemodel-v2"
_INPUT_FILES = "cmakeFiles-v1"
_LICENCE_FILE = re.compile(r"licen[cs]e|copying", re.IGNORECASE)
_LANGUAGES = ("C", "CXX", "Fortran")  # Their compilers take -O2 and -g.


@dataclass(frozen=True, kw_only=True)
class MissingFlag:
    """Says that a target compiles one of its languages without `-O2`, or without `-g`."""

    target: str
    language: str
    flag: str


@dataclass(frozen=True, kw_only=True)
class CMakeTarget:
    """Describes an executable or a library."""

    id: str
    name: str
    executable: str | None  # This is from the build folder, and is set only for the project's own programs.
    sources: list[PurePosixPath]
    link_flags: list[str]
    missing_flags: set[MissingFlag]
    dependency_ids: list[str]
    is_installed: bool


def request_replies(build: Path) -> None:
    """Ask CMake to describe the project when it next configures it in `build`."""
    (build / _API / "query").mkdir(parents=True)
    for query in (_CODE_MODEL, _INPUT_FILES):
        (build / _API / "query" / query).touch()


def cache_entries(build: Path, entry_type: str) -> dict[str, str]:
    """Return the cache's variables of one type, such as BOOL. There are none if CMake wrote no cache."""
    cache = build / "CMakeCache.txt"
    text = cache.read_text(errors="replace") if cache.exists() else ""
    return dict(re.findall(rf"(?m)^([\w.+-]+):{entry_type}=(.*)$", text))


def build_type(build: Path) -> str:
    """Return the build type in use, which the project may have set for itself."""
    return str(_configuration(build)["name"])


def external_inputs(build: Path) -> list[str]:
    """Return the files from outside the project that CMake read."""
    return [file["path"] for file in _reply(build, _INPUT_FILES)["inputs"] if file.get("isExternal")]


def targets(project: ProjectCopy, build: Path) -> Iterator[CMakeTarget]:
    """Yield the project's executables and libraries, and those of its dependencies, by name."""
    configuration = _configuration(build)
    third_party = list(_third_party_folders(project, configuration))
    for entry in sorted(configuration["targets"], key=lambda entry: entry["name"]):
        target = json.loads((build / _API / "reply" / entry["jsonFile"]).read_bytes())
        if target["type"] == "UTILITY":  # An example is a target that formats every file.
            continue
        folder = project.path_in_tree(target["paths"]["source"])
        is_self_cost = folder / LISTS_FILE in project.files and not any(
            map(folder.is_relative_to, third_party)
        )
        yield CMakeTarget(
            id=target["id"],
            name=target["name"],
            executable=target["artifacts"][0]["path"]
            if is_self_cost and target["type"] == "EXECUTABLE"
            else None,
            sources=project.repository_files(source["path"] for source in target.get("sources", [])),
            link_flags=_split_fragments(target.get("link", {}).get("commandFragments", [])),
            missing_flags=set(_missing_flags(target)),
            dependency_ids=[dependency["id"] for dependency in target.get("dependencies", [])],
            is_installed="install" in target,
        )


def _missing_flags(target: Any) -> Iterator[MissingFlag]:
    for group in target.get("compileGroups", []):
        if group["language"] in _LANGUAGES:
            for flag in flags.missing(_split_fragments(group.get("compileCommandFragments", []))):
                yield MissingFlag(target=target["name"], language=group["language"], flag=flag)


def _third_party_folders(project: ProjectCopy, configuration: Any) -> Iterator[PurePosixPath]:
    """Yield each copy of someone else's project, which has a `project()` and a licence of its own."""
    licensed = {file.parent for file in project.files if _LICENCE_FILE.match(file.name)}
    for subproject in configuration["projects"][1:]:
        top_directory = configuration["directories"][subproject["directoryIndexes"][0]]
        folder = project.path_in_tree(top_directory["source"])
        if folder in licensed and not project.folder.is_relative_to(folder):
            yield folder


def _split_fragments(fragments: Any) -> list[str]:
    """Return the flags in the file API's pieces of a command line."""
    return [flag for fragment in fragments for flag in fragment["fragment"].split()]


def _configuration(build: Path) -> Any:
    return _reply(build, _CODE_MODEL)["configurations"][0]


def _reply(build: Path, query: str) -> Any:
    return json.loads(next((build / _API / "reply").glob(f"{query}-*")).read_bytes())
