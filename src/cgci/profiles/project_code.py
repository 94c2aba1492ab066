"""Tell the project's own code from its libraries."""

import posixpath
import re
from dataclasses import dataclass
from functools import cache

from cgci.languages.registry import combined_pattern
from cgci.model.profile import Function, Profile
from cgci.model.source import Codebase
from cgci.profiles import names

_SYSTEM_BINARY = re.compile(r"^/(usr/)?(local/)?lib|^/nix/store/|/site-packages/|/cgci-\w+\.so$")
_SYSTEM_FILE = r"^/(usr|nix/store)/(?!src/)"
_LIBRARY_FILE = combined_pattern(lambda language: language.library_file_patterns, _SYSTEM_FILE)
_LIBRARY_NAME = combined_pattern(lambda language: language.library_name_patterns)


@dataclass(frozen=True)
class ProjectCode:
    """Says which code is the project's. Without a codebase, that is whatever does not look like a library."""

    root: str
    codebase: Codebase | None = None

    @classmethod
    def for_profile(cls, profile: Profile, codebase: Codebase | None) -> "ProjectCode":
        """Return the scope of a codebase, or else one whose root is guessed from the profile."""
        return cls(codebase.root if codebase else source_root(profile), codebase)

    def relative(self, path: str) -> str:
        """Return a source file's path from the project's root, if it is inside."""
        path = names.relative(path, self.root)
        # A build may have mapped its own folder to a dot.
        if self.codebase and path.startswith("./") and path.removeprefix("./") in self.codebase.files:
            return path.removeprefix("./")
        return path

    def has_file(self, path: str) -> bool:
        """Tell whether a source file is the project's."""
        if self.codebase:
            return self.relative(path) in self.codebase.files
        return bool(path) and not _LIBRARY_FILE.search(path)

    def may_have(self, symbol: Function) -> bool:
        """Tell whether a symbol's binary and name allow it to be the project's. Its file is not checked."""
        if self.codebase:
            is_in_our_binary = symbol.object.startswith(f"{self.root}/")
        else:
            is_in_our_binary = not _is_system_binary(symbol.object)
        return is_in_our_binary and not _LIBRARY_NAME.match(names.shorten(names.fold(symbol.name)))


def source_root(profile: Profile) -> str:
    """Guess the checkout's folder, for a profile that comes without one."""
    scope = ProjectCode("")
    has_file = cache(scope.has_file)
    places: set[tuple[str, str]] = set()
    for symbol in profile.self_costs:
        place = symbol.object, symbol.file
        if place not in places and has_file(symbol.file) and scope.may_have(symbol):
            places.add(place)
    folders = {posixpath.dirname(path) for place in places for path in place if path.startswith("/")}
    return posixpath.commonpath(list(folders)).rstrip("/") if folders else ""


@cache
def _is_system_binary(binary: str) -> bool:
    return bool(_SYSTEM_BINARY.search(binary))
