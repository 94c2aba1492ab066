"""Find a change in code that runs natively and never under valgrind.

That happens behind a check for a CPU feature that valgrind lacks, and for a cost that a case pays only once
in more iterations than are counted.
"""

from collections import Counter
from pathlib import Path

from cgci.build.binaries import executed
from cgci.model.profile import Profile
from cgci.model.sides import Sides
from cgci.walltime.native_profile import NATIVE_TIME

_MUCH_OF_THE_TIME = 0.15

_Place = tuple[Path, str]  # A binary's path from its tree, and a function in it.


def has_changed(
    counted: Sides[Profile], native: Sides[Profile], trees: Sides[Path], *, is_case: bool
) -> bool:
    """Return whether much of a side's time is in such code, and that code or a caller of it differs."""
    times = Sides(*map(_uncounted_time, counted, native, trees))
    base_share, head_share = (
        part.total() / max(whole.total(NATIVE_TIME), 1) for part, whole in zip(times, native, strict=True)
    )
    # A framework's own code is uncounted on both sides, so in a case only a difference in the shares tells.
    much = abs(head_share - base_share) if is_case else max(base_share, head_share)
    if much < _MUCH_OF_THE_TIME:
        return False
    binary, function = max([*times.base.items(), *times.head.items()], key=lambda item: item[1])[0]
    if bool(times.base[binary, function]) != bool(times.head[binary, function]):
        return True  # Only one side runs it.
    binaries = trees.map(lambda tree: str(tree / binary))
    ran = {f.name for f in (*counted.head.self_costs, *native.head.self_costs) if f.object == binaries.head}
    return any(
        executed.position_independent_code(binaries.base, name)
        != executed.position_independent_code(binaries.head, name)
        for name in (function, *executed.callers_among(binaries.head, function, ran))
    )


def _uncounted_time(counted: Profile, native: Profile, tree: Path) -> Counter[_Place]:
    """Return the native time at addresses in the tree's binaries that valgrind never ran."""
    ran = {(site.function.object, site.address) for site in counted.site_costs}
    times: Counter[_Place] = Counter()
    for (function, _, _, address), (time,) in native.site_costs.items():
        if Path(function.object).is_relative_to(tree) and (function.object, address) not in ran:
            times[Path(function.object).relative_to(tree), function.name] += time
    return times
