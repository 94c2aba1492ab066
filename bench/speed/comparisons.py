"""`cgci compare` beside the by-hand recipe."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from suite import Suite
from timing import CGCI, Cost, Row, median, timed

_PROFILE = "valgrind --tool=callgrind --cache-sim=yes --callgrind-out-file=out {} && callgrind_annotate out"
_BARE = (
    "valgrind --tool=cachegrind --cache-sim=yes --branch-sim=yes --vex-guest-chase=no --vgdb=no "
    "--I1=32768,8,64 --D1=32768,8,64 --LL=8388608,16,64 --cachegrind-out-file=out.%p"
)


def in_a_tree(commit: str, script: str) -> str:
    return f"(cd $(mktemp -d -p .git) && git -C ../.. archive {commit} | tar -x && {script})"


def recipe(suite: Suite, commit: str) -> Cost:
    steps = [suite.build, *map(_PROFILE.format, suite.commands)]
    return timed(in_a_tree(commit, " && ".join(steps)), suite.root)


def compare(root: Path, base: str, head: str, moved: int, cache: str = "$(mktemp -d -p .git)") -> Cost:
    """With a cold cache, unless one is given. A wrong answer has no time."""
    cost = timed(f"XDG_CACHE_HOME={cache} {CGCI} compare {base} {head} --out .git/out || [ $? = 3 ]", root)
    benchmarks = json.loads((root / ".git/out/result.json").read_text())["benchmarks"]
    expected = ["regression"] * moved + ["unchanged"] * (len(benchmarks) - moved)
    assert [benchmark["verdict"] for benchmark in benchmarks] == expected, benchmarks[0]["error"]
    assert all(benchmark["causes"] for benchmark in benchmarks[:moved])
    return cost


def cold(folder: Path) -> Iterator[Row]:
    for billions, targets in ((1, ("4×", "2×")), (0.02, ("", ""))):
        suite = Suite(folder / f"cold-{billions}", 2, billions)
        base = suite.commit()
        on_base = median(partial(recipe, suite, base))
        for moved, work, target in zip((0, 2), ("nothing", "everything"), targets, strict=True):
            head = suite.commit(moved)
            yield Row(
                f"`compare`, {work} moved, 2 × {billions * 1000:,.0f} M instructions",
                on_base + median(partial(recipe, suite, head)),
                median(partial(compare, suite.root, base, head, moved)),
                target,
            )


def again(folder: Path) -> Iterator[Row]:
    suite = Suite(folder / "again", 8, 1)
    base, earlier = suite.commit(), suite.commit()
    compare(suite.root, base, earlier, 0, cache=".git/cache")
    ours = median(lambda: compare(suite.root, base, suite.commit(slower=1), 1, cache=".git/cache"))
    baseline = recipe(suite, base) + recipe(suite, "HEAD")
    yield Row("`compare` again on the same base, one in eight moved", baseline, ours, "6×")


def many(folder: Path) -> Iterator[Row]:
    suite = Suite(folder / "many", 200, 0.05)
    base, head = suite.commit(), suite.commit()
    (suite.root / ".git/commands").write_text("\n".join(suite.commands))
    bare = f"{suite.build} && xargs --arg-file=../commands --max-lines=1 --max-procs=$(nproc) {_BARE}"
    baseline = timed("\n".join(in_a_tree(commit, bare) for commit in (base, head)), suite.root)
    work = "`compare`, 200 × 50 M instructions, against bare cachegrind"
    yield Row(work, baseline, compare(suite.root, base, head, 0), "CPU 0.91×")
