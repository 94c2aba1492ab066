"""What a valid first run says about one benchmark at one revision."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from cgci.build.binaries.loaded_bytes import loaded_digest
from cgci.measure.cache.store import digest
from cgci.measure.complaints import complaints_in
from cgci.measure.plan import RunPlan
from cgci.measure.run import Run
from cgci.model.profile import Function, Profile, accumulate
from cgci.profiles import names


class Measurement(BaseModel):
    """Holds the counts of a first run, without its files. It outlives the tree, and is kept in the cache."""

    model_config = ConfigDict(frozen=True)

    plan: RunPlan
    totals: dict[str, int]
    iterations: int | None  # Only a framework's case has them.
    failed_processes: int
    complaints: list[str] = []  # The last lines of its output that read like an error.
    # The stamp of each file from outside the tree that the build read, or that the run is known to have used.
    dependencies: dict[str, str] = {}
    program_digest: str = ""  # It covers every program and library of the tree that the run loaded.
    events: list[str]
    self_costs: list[tuple[Function, list[int]]]  # Paths start at the tree's root.

    @classmethod
    def of(cls, run: Run, totals: dict[str, int], tree: Path, dependencies: dict[str, str]) -> Self:
        """Return the measurement of a run in `tree`. `totals` also has the metrics that other runs gave."""
        self_costs: dict[Function, list[int]] = {}
        for (binary, file, name), costs in run.profile.self_costs.items():
            portable = Function(names.object_name(binary), names.relative(file, str(tree)), name)
            accumulate(self_costs, portable, costs)
        built = [file for file in map(Path, run.objects) if file.is_relative_to(tree)]
        return cls.model_construct(
            plan=run.conditions.plan,
            totals=totals,
            iterations=run.iterations,
            failed_processes=run.failed_processes,
            complaints=complaints_in(run.output_tail.replace(f"{tree}/", "")),
            dependencies=dependencies,
            program_digest=digest(sorted(loaded_digest(file, tree) for file in built)),
            events=run.profile.events,
            self_costs=list(self_costs.items()),
        )

    def profile(self, prefix: str = "") -> Profile:
        """Return the self costs as a profile, with `prefix` in front of each function's name."""
        self_costs = {f._replace(name=prefix + f.name): list(costs) for f, costs in self.self_costs}
        return Profile(list(self.events), self_costs)
