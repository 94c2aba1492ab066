"""Regressions accepted on purpose, and changes to the rules themselves."""

import math
import re
from collections.abc import Iterator

from cgci.config import Benchmark, Config, Limit
from cgci.model.events import describe
from cgci.model.result import Acceptance, BenchmarkResult, Verdict

_PLACEHOLDER = "<reason>"
_LINE = re.compile(r"^[ \t`]*(?:[-*] +`?)?cgci-accept:[ \t]*([^\n]{0,1000})", re.MULTILINE | re.IGNORECASE)
_TERMS = re.compile(r"(.+?) up to \+?(\d{1,9}(?:\.\d+)?) ?%[ :,-]*(.*)")
# A pull request template may show the line in a comment.
_HIDDEN = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)


def line_to_accept(benchmark: BenchmarkResult) -> str:
    """For time, the top of the interval: the next run will not give the same figure."""
    time = benchmark.time
    ceiling = max(benchmark.excess or 0, time.change.high if time and time.is_over_limit else 0)
    return f"cgci-accept: {benchmark.name} up to {math.floor(ceiling) + 1}%: {_PLACEHOLDER}"


def read_acceptances(texts: list[str], config: Config) -> tuple[dict[str, Acceptance], list[str]]:
    """By benchmark, the last line winning; and a note for each line that has no effect."""
    acceptances, notes = {}, []
    known = {" ".join(benchmark.name.split()): benchmark.name for benchmark in config.benchmarks}
    for line in _LINE.findall("\n".join(_HIDDEN.sub("", text) for text in texts)):
        line = " ".join(line.replace("`", "").split())
        terms = _TERMS.fullmatch(line)
        if not terms:
            fault = "write it as `cgci-accept: NAME up to 5%: REASON`"
        elif terms[1] not in known:
            fault = "no benchmark has that name"
        elif terms[3] in ("", _PLACEHOLDER):
            fault = "it gives no reason"
        else:
            acceptances[known[terms[1]]] = Acceptance(ceiling=float(terms[2]), reason=terms[3])
            continue
        notes.append(f"The line `cgci-accept: {line}` was ignored: {fault}.")
    return acceptances, notes


def apply_acceptance(benchmark: BenchmarkResult, acceptance: Acceptance | None) -> None:
    if acceptance is None or benchmark.verdict != Verdict.REGRESSION:
        return
    if benchmark.excess is not None and benchmark.excess <= acceptance.ceiling:
        benchmark.verdict, benchmark.acceptance = Verdict.ACCEPTED, acceptance
    else:
        benchmark.notes.append(f"This is more than the {acceptance.ceiling:g}% that was accepted.")


def widened_harness(before: Config, after: Config) -> Iterator[str]:
    if added := [f"`{pattern}`" for pattern in after.harness if pattern not in before.harness]:
        yield f"This change adds {', '.join(added)} to `harness`, so its edits there are not measured."


def loosened_limits(before: Config, after: Config) -> Iterator[str]:
    loosened: dict[str, list[str]] = {}
    for benchmark in after.benchmarks:
        if earlier := before.counterpart(benchmark):
            limits = _limits(after, benchmark)
            for event, old in _limits(before, earlier).items():
                new = limits.get(event)
                if old.percent < math.inf and (not new or new.percent > old.percent or new.floor > old.floor):
                    change = f"the limit on {describe(event)} from {old} to {new or 'none'}"
                    loosened.setdefault(change, []).append(benchmark.name)
    for change, names in loosened.items():
        scope = (
            "every benchmark"
            if len(names) == len(after.benchmarks) > 1
            else ", ".join(f"`{n}`" for n in names)
        )
        yield f"This change loosens {change}, for {scope}."


def _limits(config: Config, benchmark: Benchmark) -> dict[str, Limit]:
    limit = benchmark.wall_time.limit if benchmark.wall_time else None
    return config.limits_for(benchmark) | ({} if limit is None else {"wall time": Limit(percent=limit)})
