"""Notes on a change that alters the rules by which it is itself judged."""

from collections.abc import Iterator

from cgci.config import Benchmark, Config, Limit


def widened_harness(before: Config, after: Config) -> Iterator[str]:
    """Yield a note if `harness` has new patterns."""
    if added := [f"`{pattern}`" for pattern in after.harness if pattern not in before.harness]:
        yield f"This change adds {', '.join(added)} to `harness`, so its edits there are not measured."


def loosened_limits(before: Config, after: Config) -> Iterator[str]:
    """Yield a note for each way in which a limit was raised or removed, with the benchmarks affected."""
    affected: dict[str, list[str]] = {}
    for benchmark in after.benchmarks:
        earlier = before.counterpart(benchmark)
        if earlier is None:
            continue
        limits = _limits_by_label(after, benchmark)
        for label, old in _limits_by_label(before, earlier).items():
            new = limits.get(label)
            if not new or new.percent > old.percent or new.floor > old.floor:
                change = f"the limit on {label} from {old} to {new or 'none'}"
                affected.setdefault(change, []).append(benchmark.name)
        if before.checks_time(earlier) and not after.checks_time(benchmark) and "wall time" not in limits:
            affected.setdefault("the check against real time from on to off", []).append(benchmark.name)
    for change, names in affected.items():
        is_every_one = len(names) == len(after.benchmarks) > 1
        scope = "every benchmark" if is_every_one else ", ".join(f"`{name}`" for name in names)
        yield f"This change loosens {change}, for {scope}."


def edited_settings(before: Config, after: Config) -> dict[tuple[str, ...], list[str]]:
    """Return the benchmarks whose work is set differently, grouped by the keys that were edited."""
    edited: dict[tuple[str, ...], list[str]] = {}
    for benchmark in after.benchmarks:
        if earlier := before.counterpart(benchmark):
            old, new = earlier.work(), benchmark.work()
            if keys := tuple(key.replace("_", "-") for key in new if new[key] != old[key]):
                edited.setdefault(keys, []).append(benchmark.name)
    return edited


def _limits_by_label(config: Config, benchmark: Benchmark) -> dict[str, Limit]:
    limits = {metric.label: limit for metric, limit in config.limits_for(benchmark).items()}
    if benchmark.wall_time and benchmark.wall_time.limit is not None:
        limits["wall time"] = Limit(percent=benchmark.wall_time.limit)
    return limits
