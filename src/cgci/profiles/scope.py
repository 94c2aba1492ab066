"""Tell the project's own code from its libraries."""

import posixpath
import re
from dataclasses import dataclass
from functools import cache

from cgci.model.profile import Function, Profile
from cgci.model.source import Codebase
from cgci.profiles import names

_SYSTEM_OBJECT = re.compile(r"^/(usr/)?(local/)?lib|^/nix/store/|/site-packages/|/cgci-\w+\.so$")
_FOREIGN_FILE = re.compile(
    r"^/(usr|rustc|rust/deps|nix/store)/(?!src/)|/\.(cargo|rustup|conan2?)/|/cargo/registry/|/_deps/|/vcpkg"
    r"|/include/c\+\+/|/rustc-[^/]+/(library|vendor)/"  # the last is a distribution's build of Rust
)
_FOREIGN_NAME = re.compile(r"(std|core|alloc|__gnu_cxx|hashbrown)::|\(below main\)|_start$|__rust")


@dataclass(frozen=True)
class Scope:
    """Which code is the project's. Without a codebase, that is whatever does not look like a library."""

    root: str
    codebase: Codebase | None = None
    everything: bool = False

    @classmethod
    def of(cls, profile: Profile, codebase: Codebase | None, everything: bool) -> "Scope":
        return cls(codebase.root if codebase else source_root(profile), codebase, everything)

    def relative(self, path: str) -> str:
        path = names.relative(path, self.root)
        # A build may have mapped its own folder to a dot.
        return path[2:] if self.codebase and path[:2] == "./" and path[2:] in self.codebase.files else path

    def has_file(self, path: str) -> bool:
        if self.codebase:
            return self.relative(path) in self.codebase.files
        return bool(path) and not _FOREIGN_FILE.search(path)

    def may_have(self, symbol: Function) -> bool:
        if self.codebase:
            is_ours = symbol.object.startswith(f"{self.root}/")
        else:
            is_ours = not _is_system(symbol.object)
        return is_ours and not _FOREIGN_NAME.match(names.shorten(names.fold(symbol.name)))


@cache
def _is_system(binary: str) -> bool:
    return bool(_SYSTEM_OBJECT.search(binary))


def source_root(profile: Profile) -> str:
    """A guess at the checkout's folder, for a profile that comes without one."""
    scope, has_file = Scope(""), cache(Scope("").has_file)
    ours: set[tuple[str, str]] = set()
    for symbol in profile.self_costs:
        if symbol[:2] not in ours and has_file(symbol.file) and scope.may_have(symbol):
            ours.add(symbol[:2])
    folders = {posixpath.dirname(path) for place in ours for path in place if path.startswith("/")}
    return posixpath.commonpath(list(folders)).rstrip("/") if folders else ""
