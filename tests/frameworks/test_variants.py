"""A benchmark with `variants` becomes one benchmark for each combination of their values."""

import pytest
from projects import config, program

from cgci.config import Config
from cgci.errors import UsageError


def expanded(**keys):
    return Config.parse(config(sort=keys).encode(), "cgci.toml").expanded()


def test_each_combination_is_a_benchmark():
    variants = {"size": [1, 20], "ORDER": ["up", "down"]}
    benchmarks = expanded(
        run="./sort {size} ${size} {other}", stdin="{ORDER}.txt", variants=variants
    ).benchmarks
    assert [b.name for b in benchmarks] == [
        f"sort/size={n}/ORDER={o}" for n in (1, 20) for o in ("up", "down")
    ]
    last = benchmarks[-1]
    assert (last.run, last.stdin, last.family) == ("./sort 20 ${size} {other}", "down.txt", "sort")
    assert last.env == {"size": "20", "ORDER": "down"}


def test_a_name_chooses_its_variants_and_no_lookalike():
    suite = expanded(run="x", variants={"n": [1, 10]})
    assert len(suite.only("sort").benchmarks) == 2
    assert [b.name for b in suite.only("sort/n=1").benchmarks] == ["sort/n=1"]


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"variants": {"n": []}}, "at least 1 item"),
        ({"variants": {"n": [1, 1]}}, "2 benchmarks are named 'sort/n=1'"),
        ({"variants": {name: list(range(100)) for name in "abcdef"}}, "over 10,000"),
        ({"variants": {"n": [".."]}, "cwd": "{n}"}, "leaves the repository"),
    ],
)
def test_bad_variants(keys, complaint):
    with pytest.raises(UsageError, match=complaint):
        expanded(run="x", **keys)


def test_variants_are_judged_apart(project):
    def source(extra):
        return program(
            f'int n = atoi(argv[1]); spin(100000 * (n + {extra} * (n > 1)) + atoi(getenv("size")));'
        )

    project.commit({"cgci.toml": config(bench={"run": "./bench {size}", "variants": {"size": [1, 2, 3]}})})
    toml = config(bench={"run": "./bench {size}", "variants": {"size": [1, 2, 4]}})
    project.commit({"bench.c": source(0)})
    project.commit({"bench.c": source(1), "cgci.toml": toml})
    assert project.compare().verdicts == {
        "bench/size=1": "unchanged",
        "bench/size=2": "regression",
        "bench/size=4": "new",
        "bench/size=3": "removed",
    }
    assert project.compare("--benchmark=bench/size=1").verdicts == {"bench/size=1": "unchanged"}
