"""Find the apt packages that provide what a build uses on this machine."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from cgci.errors import CgciError
from cgci.process.commands import capture

_LIBRARY = re.compile(r"-l(?P<option>[\w+.-]+)|/(?:usr|lib)\b.*/lib(?P<path>[\w+.-]+?)\.(?:a|so[.\d]*)")
_ALREADY_IN_IMAGE = re.compile(r"cmake.*|libc6-dev.*|lib\d*(gcc|stdc\+\+)-.*")


def needed_for(link_flags: Iterable[str], build_files: Iterable[str] = ()) -> frozenset[str]:
    """Return the development packages that the action's image must be given for a build.

    `build_files` are the files from outside the project that its build system read.
    """
    libraries = set()
    for flag in link_flags:
        if match := _LIBRARY.fullmatch(flag):
            libraries.add(match["option"] or match["path"])
    files = [PurePosixPath(file) for file in build_files]
    # Only a development package has the library's name without a version.
    patterns = [f"/usr/lib/*/lib{library}.{suffix}" for library in libraries for suffix in ("so", "a")]
    patterns += [str(file) for file in files if file.name.lower().endswith("config.cmake")]
    packages = {package for package in map(_package_with_file, patterns) if package.endswith("-dev")}
    if "benchmark" in libraries:  # This is the one that a machine without dpkg is likeliest to need.
        packages.add("libbenchmark-dev")
    if any(file.name == "FindPkgConfig.cmake" for file in files):
        packages.add("pkg-config")
    return frozenset(package for package in packages if not _ALREADY_IN_IMAGE.fullmatch(package))


def _package_with_file(pattern: str) -> str:
    """Return the installed package that has a file matching `pattern`, or an empty string."""
    try:
        listing = capture(["dpkg-query", "--search", pattern])
    except CgciError:  # No package has it, or this is not Debian.
        return ""
    # A compiler's private copy lies deeper than the library that the linker finds.
    shallowest = min(listing.splitlines(), key=lambda line: line.count("/"))
    return re.split("[:,]", shallowest)[0]
