"""A sample is one run of base and one of head, under the same seed and memory layout."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from cgci.model.metrics import INSTRUCTIONS, Metric, RunKind
from cgci.model.profile import Function, Profile
from cgci.model.sides import Sides
from cgci.profiles import names
from cgci.verdict.library_parts import is_in_loader, is_string_routine

Totals = Sides[Mapping[str, int]]  # By each metric's key.


class Purpose(Enum):
    """Why a sample is taken."""

    FIRST = auto()  # It has seed 0, and gives every metric.
    CONFIRM = auto()  # It has a new seed, and shows whether a change repeats.
    ALIGNMENT = auto()  # It has seed 0, and string routines that ignore where their arguments lie.
    SAME_LAYOUT = auto()  # It has a new seed for entropy and the clock, but the first sample's memory layout.
    REPORT = auto()  # It repeats a typical seed with every event, because the first sample was an odd one.
    REPEAT = auto()  # It has seed 0 again, for `validity` to check that the first sample repeats.


@dataclass(frozen=True)
class SampleRequest:
    """Says which sample to take."""

    purpose: Purpose
    kind: RunKind
    seed: int = 0
    call_graph: bool = False


FIRST_REQUEST = SampleRequest(Purpose.FIRST, RunKind.SIMULATION)


@dataclass(frozen=True, eq=False)
class Sample:
    """Holds what the two runs of a sample gave."""

    request: SampleRequest
    totals: Totals
    profiles: Sides[Profile]
    tool: str = ""
    # How far valgrind overstates `rep` instructions. Only a call graph has the addresses that show it.
    overcounted_repeats: Totals | None = None

    @property
    def has_own_seed(self) -> bool:
        """Return whether it is an independent observation, and not a repeat of an earlier seed or layout."""
        return self.request.purpose in (Purpose.FIRST, Purpose.CONFIRM)

    def has(self, metric: Metric) -> bool:
        return metric.key in self.totals.head

    def values(self, metric: Metric) -> Sides[int]:
        return self.totals.map(lambda totals: totals[metric.key])

    def deltas_by_function(self, metric: Metric) -> Counter[str]:
        """Return the change in each function's self cost, for a metric that adds up."""
        deltas = costs_by_function(self.profiles.head, metric)
        deltas.subtract(costs_by_function(self.profiles.base, metric))
        return deltas

    @property
    def own_instructions(self) -> Sides[int]:
        """Return the instructions outside the loader, which different seeds start in different ways."""
        base, head = self.values(INSTRUCTIONS)
        return Sides(
            base - self.in_loader.base[INSTRUCTIONS.key], head - self.in_loader.head[INSTRUCTIONS.key]
        )

    @cached_property
    def in_loader(self) -> Totals:
        """Return the cost of the dynamic loader."""
        return self._cost_where(is_in_loader)

    @cached_property
    def in_string_routines(self) -> Totals:
        """Return the cost of libc's string routines."""
        return self._cost_where(
            lambda function: is_string_routine(function.name) and not is_in_loader(function)
        )

    def _cost_where(self, is_chosen: Callable[[Function], bool]) -> Totals:
        def cost_in(profile: Profile) -> dict[str, int]:
            return profile.summed(
                costs for function, costs in profile.self_costs.items() if is_chosen(function)
            )

        return self.profiles.map(cost_in)


def independent(samples: Iterable[Sample], metric: Metric) -> list[Sample]:
    """Return the samples that observe a metric, each under a seed of its own."""
    return [sample for sample in samples if sample.has_own_seed and sample.has(metric)]


def taken_for(purpose: Purpose, samples: Iterable[Sample], metric: Metric) -> list[Sample]:
    """Return the samples of one purpose that observe a metric."""
    return [sample for sample in samples if sample.request.purpose is purpose and sample.has(metric)]


def costs_by_function(profile: Profile, metric: Metric) -> Counter[str]:
    """Return the self cost of each function, under names that are the same in every build."""
    column = profile.events.index(metric.key)
    costs: Counter[str] = Counter()
    for function, self_costs in profile.self_costs.items():
        costs[names.fold(function.name)] += self_costs[column]
    return costs
