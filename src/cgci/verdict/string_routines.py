"""The routines of libc whose cost depends on where their arguments lie in memory.

They read a vector at a time, and take a longer path near the end of a page. So any edit that moves a static
string can change their count, in the same way under every seed.
"""

from functools import cache

from cgci.model.metrics import Metric
from cgci.model.profile import Profile
from cgci.profiles import names
from cgci.verdict.samples import Sample

_ROUTINES = frozenset(
    """
    bcmp bzero index rindex memchr memcmp memcmpeq memcpy memmove mempcpy memrchr memset rawmemchr
    stpcpy stpncpy strcasecmp strcat strchr strchrnul strcmp strcpy strcspn strlen strncasecmp strncat
    strncmp strncpy strnlen strpbrk strrchr strspn strstr
    wcpcpy wcpncpy wcscat wcschr wcscmp wcscpy wcslen wcsncat wcsncmp wcsncpy wcsnlen wcsrchr
    wmemchr wmemcmp wmemset
    """.split()  # noqa: SIM905
)


def cost_in(profile: Profile, metric: Metric) -> int:
    """Return how much of a metric was spent in these routines."""
    if not metric.adds_up:
        return 0
    column = profile.events.index(metric.key)
    return sum(costs[column] for function, costs in profile.self_costs.items() if is_routine(function.name))


def movement_in(sample: Sample, metric: Metric) -> int:
    """Return how far these routines' costs moved, each on its own. Swapping one for another is movement."""
    return sum(abs(delta) for name, delta in sample.deltas_by_function(metric).items() if is_routine(name))


@cache
def is_routine(symbol: str) -> bool:
    """Return whether a symbol is one of them, in any of libc's spellings, such as `__memcpy_chk_avx2`."""
    name = names.as_called(names.fold(symbol))
    return name.lstrip("_").removesuffix("_chk").removesuffix("_l") in _ROUTINES
