"""The programs in pairs/, each of which has a slow version and a fast one.

A file's folder is its kind. Whatever its language, `#if SLOW`, `#else` and `#endif` mark the lines that
differ. They are resolved here, so that cgci sees an ordinary edit. "Needs FLAG." in the first line names a
flag of /proc/cpuinfo. C and C++ files start with pairs/prelude.h.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from comparison import Change
from languages import CPP, RUST, C

_FOLDER = Path(__file__).with_suffix("")
_LANGUAGES = {".c": C, ".cpp": CPP, ".rs": RUST}
_CHOICE = re.compile(r"^#if SLOW\n(?P<slow>.*?)(?:^#else\n(?P<fast>.*?))?^#endif\n", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Pair:
    path: Path

    @property
    def kind(self) -> str:
        return self.path.parent.name

    @property
    def name(self) -> str:
        return f"{self.kind}/{self.path.stem}"

    @property
    def missing_feature(self) -> str | None:
        """Return the feature that the program needs and this CPU lacks, if there is one."""
        needed = re.match(r".* Needs (\w+)\.", self.path.read_text())
        return needed[1] if needed and needed[1] not in Path("/proc/cpuinfo").read_text().split() else None

    def change(self, *, slower: bool) -> Change:
        """Return the change from the fast version to the slow one, or the reverse."""
        base, head = ("fast", "slow") if slower else ("slow", "fast")
        name = f"{self.name}, {'made' if slower else 'undone'}"
        return Change(
            name, self.path.name, _LANGUAGES[self.path.suffix], self._source(base), self._source(head)
        )

    def _source(self, version: str) -> str:
        prelude = "" if self.path.suffix == ".rs" else (_FOLDER / "prelude.h").read_text() + "\n"
        return prelude + _CHOICE.sub(lambda choice: choice[version] or "", self.path.read_text())


def all_pairs() -> list[Pair]:
    return [Pair(path) for path in sorted(_FOLDER.glob("*/*")) if path.suffix in _LANGUAGES]
