"""The apt packages behind what a build found on this machine."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from cgci.errors import CgciError
from cgci.process.commands import capture

_LIBRARY = re.compile(r"-l([\w+.-]+)|/(?:usr|lib)\b.*/lib([\w+.-]+?)\.(?:a|so[.\d]*)")
_IN_THE_IMAGE = re.compile(r"cmake.*|libc6-dev.*|lib\d*(gcc|stdc\+\+)-.*")


def providing(link_flags: Iterable[str], build_files: Iterable[str] = ()) -> frozenset[str]:
    """`build_files` are those from outside the project that its build system read."""
    libraries = {match[1] or match[2] for flag in link_flags if (match := _LIBRARY.fullmatch(flag))}
    files = [PurePosixPath(file) for file in build_files]
    # Only a development package has the name without a version.
    wanted = [f"/usr/lib/*/lib{library}.{kind}" for library in libraries for kind in ("so", "a")]
    wanted += (str(file) for file in files if file.name.lower().endswith("config.cmake"))
    found = {owner for owner in _owners(wanted) if owner.endswith("-dev")}
    if "benchmark" in libraries:  # the one that a machine without dpkg is likeliest to need
        found.add("libbenchmark-dev")
    if any(file.name == "FindPkgConfig.cmake" for file in files):
        found.add("pkg-config")
    return frozenset(package for package in found if not _IN_THE_IMAGE.fullmatch(package))


def _owners(patterns: list[str]) -> set[str]:
    owners = set()
    for pattern in patterns:
        try:
            listing = capture(["dpkg-query", "--search", pattern])
        except CgciError:  # no package has it, or this is not Debian
            continue
        # A compiler's private copy lies deeper than the library that the linker finds.
        nearest = min(listing.splitlines(), key=lambda line: line.count("/"))
        owners.add(re.split("[:,]", nearest)[0])
    return owners
