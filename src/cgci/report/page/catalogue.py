"""Number the functions once, so that every view means the same one by the same number."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from cgci.model.profile import Profile
from cgci.profiles import identity, names
from cgci.profiles.inclusive import Numbers
from cgci.report.document import printable

_LONGEST_PARSED = 2000


class Catalogue:
    def __init__(
        self, profiles: Sequence[Profile], roots: Sequence[str], rows: list[identity.AlignedFunction] | None
    ) -> None:
        self._roots = roots
        self.listed = rows or _line_up(profiles, roots)  # the function table's rows
        self.rows = list(self.listed)  # then any that only a trace has

    def own_numbers(self) -> list[Numbers]:
        return self._numbers(list(enumerate(self.listed)))

    def admit(self, traced: Sequence[Profile]) -> list[Numbers]:
        """Other runs are lined up apart. Cachegrind names no objects, so together with its profiles,
        namesakes in two libraries would be one function, and the calls between them a cycle."""
        rows = _line_up(traced, self._roots)
        uses = Counter(row.label for row in (*self.listed, *rows))
        known = {row.label: number for number, row in enumerate(self.listed)}
        numbered = []
        for row in rows:
            if row.label in known and uses[row.label] == 2:
                numbered.append((known[row.label], row))
            else:
                numbered.append((len(self.rows), row))
                self.rows.append(row)
        return self._numbers(numbered)

    def _numbers(self, numbered: list[tuple[int, identity.AlignedFunction]]) -> list[Numbers]:
        return [
            {spelling: number for number, row in numbered for spelling in row.spellings[side]}
            for side in range(len(self._roots))
        ]

    def short_name(self, number: int) -> str:
        row = self.rows[number]
        name = row.function.name
        return printable(names.shorten(name[:_LONGEST_PARSED]) + row.label.removeprefix(name))

    def named(self, name: str, file: str | None) -> list[int]:
        """The functions that a cause may mean. An inlined one has none."""
        found = [number for number, row in enumerate(self.rows) if row.function.name == names.fold(name)]
        return [number for number in found if self.rows[number].function.file == file] or found

    def data(self) -> dict[str, object]:
        return {
            "listed": len(self.listed),
            "names": [printable(row.label) for row in self.rows],
            "shortNames": [self.short_name(number) for number in range(len(self.rows))],
            "files": [printable(row.function.file or row.function.object) for row in self.rows],
        }


def _line_up(profiles: Sequence[Profile], roots: Sequence[str]) -> list[identity.AlignedFunction]:
    return identity.line_up([_with_every_function(profile) for profile in profiles], roots)


def _with_every_function(profile: Profile) -> Profile:
    """One that only calls others may have no self cost. Below a cut-off, that cost is unknown instead."""
    if profile.unlisted is not None:
        return profile
    listed = replace(profile, self_costs=dict(profile.self_costs))
    listed.list_callers()
    return listed
