"""The commands that span many commits or shards."""

from collections.abc import Iterator
from functools import reduce
from operator import add
from pathlib import Path

from comparisons import recipe
from suite import Suite
from timing import CGCI, Row, timed

_COMMITS, _SHARDS = 8, 4


def rows(folder: Path) -> Iterator[Row]:
    suite = Suite(folder / "series", 2, 0.2)
    commits = [suite.commit(slower=2 * (number >= 5)) for number in range(_COMMITS)]
    recipes = [recipe(suite, commit) for commit in commits]

    def row(work: str, arguments: str, cache: str, baseline: list[int]) -> Row:
        cost = timed(f"XDG_CACHE_HOME=.git/{cache} {CGCI} {arguments}", suite.root)
        return Row(work, reduce(add, (recipes[at] for at in baseline)) if baseline else None, cost)

    every, revisions = list(range(_COMMITS)), " ".join(commits)
    yield row(f"`log`, {_COMMITS} commits, 2 × 200 M instructions", f"log {revisions}", "log", every)
    yield row("`log` again", f"log {revisions}", "log", every)
    search = f"bisect {commits[0]} {commits[-1]} --out .git/out"
    yield row("`bisect` over them, confirmed and explained", search, "bisect", [0, 7, 4, 6, 5])
    yield row("`history record` of them, after `log`", f"history record {revisions}", "log", [])
    yield row("`history show --format html`", "history show --format html", "log", [])

    suite = Suite(folder / "shards", 40, 0.02)
    base, head = suite.commit(), suite.commit(slower=5)
    for index in range(1, _SHARDS + 1):
        shard = f"compare {base} {head} --shard {index}/{_SHARDS} --out .git/shard-{index}"
        timed(f"XDG_CACHE_HOME=.git/cache {CGCI} {shard} || [ $? = 3 ]", suite.root)
    merge = "merge .git/shard-* --out .git/out || [ $? = 3 ]"
    yield row(f"`merge`, 40 benchmarks in {_SHARDS} shards", merge, "cache", [])
