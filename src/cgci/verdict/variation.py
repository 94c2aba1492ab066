"""Where in a program the differences between runs come from."""

import re
from collections import Counter
from collections.abc import Sequence

from cgci.model.profile import Profile
from cgci.profiles import names

_STRING_ROUTINE = re.compile(r"_*(str|stp|mem|wmem|wcs|rawmemchr|bcmp|bzero|r?index)[a-z]*(_chk|_l)?")
_UNPINNED = {"getpid", "gettid", "pthread_create"}
# Pinned entropy is a source too: an edit that draws one more number changes all that follow.
SOURCES_OF_CHANCE = {"cgci_random", *_UNPINNED}
_ONE_SYSTEM_CALL = 3  # instructions


def cost_by_name(profile: Profile, event: str) -> Counter[str]:
    column = profile.events.index(event)
    costs: Counter[str] = Counter()
    for function, own in profile.self_costs.items():
        costs[names.fold(function.name)] += own[column]
    return costs


def takes_chances(profile: Profile) -> bool:
    return bool(_chances(profile))


def repeats(profile: Profile) -> bool:
    """Whether the same seed should give the same count."""
    return not _chances(profile) & _UNPINNED


def _chances(profile: Profile) -> set[str]:
    costs = cost_by_name(profile, "Ir")
    # Rust's runtime reads its thread's id once, to name it in a crash.
    if "std::rt::lang_start_internal" in costs and costs["gettid"] <= _ONE_SYSTEM_CALL:
        del costs["gettid"]
    return SOURCES_OF_CHANCE & costs.keys()


def in_string_routines(profile: Profile, event: str) -> int:
    """The cost of libc's routines whose path depends on their arguments' addresses."""
    return sum(
        cost
        for name, cost in cost_by_name(profile, event).items()
        if _STRING_ROUTINE.fullmatch(names.as_called(name))
    )


def varying_functions(sides: Sequence[Sequence[Profile]], event: str) -> list[str]:
    """The few functions whose cost differs most between runs of one side."""
    ranges: Counter[str] = Counter()
    for profiles in sides:
        tables = [cost_by_name(profile, event) for profile in profiles if event in profile.events]
        for name in set().union(*tables):
            costs = [table[name] for table in tables]
            ranges[name] = max(ranges[name], max(costs) - min(costs))
    widest = ranges.most_common(3)
    return [name for name, width in widest if width * 10 > widest[0][1]]
