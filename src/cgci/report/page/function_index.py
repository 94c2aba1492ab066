"""Number the functions once, so that every view means the same one by the same number."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from cgci.model.profile import Profile
from cgci.profiles import identity, names
from cgci.profiles.identity import AlignedFunction
from cgci.profiles.inclusive import Numbers
from cgci.report.document import printable

_MAX_PARSED_NAME_LENGTH = 2000  # This bounds the time spent on shortening one name.


class FunctionIndex:
    """Lists one benchmark's functions. A function's number is its position in `functions`."""

    def __init__(
        self, profiles: Sequence[Profile], roots: Sequence[str], aligned: list[AlignedFunction] | None
    ) -> None:
        self._roots = roots
        self.table_functions = aligned or _align(profiles, roots)
        # The function table's rows come first, and then any function that only a traced run has.
        self.functions = list(self.table_functions)

    def table_numbers(self) -> list[Numbers]:
        """Return the number of each function in each of the function table's profiles."""
        return self._numbers_by_side(list(enumerate(self.table_functions)))

    def add_traced(self, traced: Sequence[Profile]) -> list[Numbers]:
        """Add the functions that only these profiles have, and return each profile's function numbers.

        These profiles come from other runs, and are aligned apart from the table's. Cachegrind names no
        objects, so together with its profiles, functions of one name in two libraries would become one,
        and the calls between them a cycle.
        """
        traced_functions = _align(traced, self._roots)
        label_counts = Counter(function.label for function in (*self.table_functions, *traced_functions))
        numbers_by_label = {function.label: number for number, function in enumerate(self.table_functions)}
        numbered = []
        for function in traced_functions:
            # A label identifies a function only if it appears once in the table and once here.
            if function.label in numbers_by_label and label_counts[function.label] == 2:
                numbered.append((numbers_by_label[function.label], function))
            else:
                numbered.append((len(self.functions), function))
                self.functions.append(function)
        return self._numbers_by_side(numbered)

    def _numbers_by_side(self, numbered: list[tuple[int, AlignedFunction]]) -> list[Numbers]:
        """Map each side's spellings of the functions to their numbers."""
        return [
            {spelling: number for number, function in numbered for spelling in function.spellings[side]}
            for side in range(len(self._roots))
        ]

    def short_name(self, number: int) -> str:
        """Return a function's shortened name, with whatever tells it from others of that name."""
        aligned = self.functions[number]
        name = aligned.function.name
        return printable(names.shorten(name[:_MAX_PARSED_NAME_LENGTH]) + aligned.label.removeprefix(name))

    def find(self, name: str, file: str | None) -> list[int]:
        """Return the numbers of the functions with this name, or only of those in `file` if there are any.

        A function that was always inlined has no number.
        """
        folded = names.fold(name)
        named = [number for number, aligned in enumerate(self.functions) if aligned.function.name == folded]
        return [number for number in named if self.functions[number].function.file == file] or named

    def data(self) -> dict[str, object]:
        """Return the functions' names and files, by number, for the page's scripts."""
        return {
            "listed": len(self.table_functions),
            "names": [printable(aligned.label) for aligned in self.functions],
            "shortNames": [self.short_name(number) for number in range(len(self.functions))],
            "files": [
                printable(aligned.function.file or aligned.function.object) for aligned in self.functions
            ],
        }


def _align(profiles: Sequence[Profile], roots: Sequence[str]) -> list[AlignedFunction]:
    return identity.line_up([_with_every_function(profile) for profile in profiles], roots)


def _with_every_function(profile: Profile) -> Profile:
    """Return the profile with a self cost of zero for each function that only appears in calls or stacks.

    A profile with a cut-off is returned as it is, because there such a function's cost is unknown.
    """
    if profile.unlisted is not None:
        return profile
    completed = replace(profile, self_costs=dict(profile.self_costs))
    completed.add_zero_cost_functions()
    return completed
