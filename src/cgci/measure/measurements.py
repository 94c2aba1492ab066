"""What `log`, `bisect` and `history record` keep of a commit, so that it need not be built again."""

from pathlib import Path
from typing import Self

from cgci.measure.cache import Entry, stamps_of_libraries
from cgci.measure.run import Run
from cgci.model.profile import Function, Profile, accumulate
from cgci.profiles import names


class Listing(Entry):
    """What a configured benchmark came to at one commit."""

    suffixes: list[str]  # to its name


class Measurement(Entry):
    """One draw of one benchmark at one commit."""

    tool: str
    aim: int | None = None  # for a framework's case: the iterations that were asked for, and then done
    iterations: int | None = None
    events: list[str]
    functions: list[tuple[str, str, str, list[int]]]

    @classmethod
    def of(cls, run: Run, tree: Path, aim: int) -> Self:
        functions: dict[tuple[str, str, str], list[int]] = {}
        for function, costs in run.profile.self_costs.items():
            accumulate(
                functions,
                (names.object_name(function.object), names.relative(function.file, str(tree)), function.name),
                costs,
            )
        return cls(
            tool=str(run.conditions.tool),
            aim=aim if run.laps else None,
            iterations=run.iterations,
            events=run.profile.events,
            functions=[(*function, costs) for function, costs in functions.items()],
            libraries=stamps_of_libraries(run.images, tree.parent),
        )

    def profile(self, prefix: str = "") -> Profile:
        costs = {
            Function(binary, file, prefix + name): list(row) for binary, file, name, row in self.functions
        }
        return Profile(list(self.events), costs)
