import csv
import io
import json

import pytest
from shards.folders import write_shard
from timing.timed import WILD, comment, timed

from cgci.errors import CgciError
from cgci.formats.load import load
from cgci.model.result import Cause, FunctionCosts, Result
from cgci.pipeline.merge import merge
from cgci.report import numbers, page
from cgci.report.comparison import csv_files
from cgci.report.comparison.annotations import annotations
from cgci.report.render import markdown


@pytest.mark.parametrize(
    ("given", "headline"),
    [
        ({"ratio": 3, "limit": 10}, "🔴 `bench` takes 3.0 times as long"),
        ({"ratio": 1.5, "limit": 10, "counts": 0.5}, "🔴 `bench` takes 50.0% more time"),
        ({"ratio": 2.5, "limit": 9, "counts": 1.2}, "🔴 `bench` runs 20.0% more instructions and takes 2.5 times as long"),
        ({"ratio": 0.5, "limit": 10}, "🟢 `bench` takes 50.0% less time"),
        ({"counts": 1.5}, "🔴 `bench` runs 50.0% more instructions"),
        ({"ratio": 3}, "✅ No change past the limits in 1 benchmark (1 slower in wall time)"),
    ],
)  # fmt: skip
def test_the_headline_names_what_decided(given, headline):
    text = comment(timed(**given))
    assert text.startswith(f"### {headline}\n")
    assert "**Time and counts disagree:**" in text


def test_noise_without_a_limit_leaves_the_comment_quiet():
    above, _, folded = comment(timed(noise=WILD)).partition("<details><summary>Wall time")
    assert above == "✅ No change past the limits in 1 benchmark · cgci\n\n"
    assert "| 1.0 MiB |" in folded and "| 3.00 GiB |" in folded


def test_noise_that_hides_a_limit_is_told():
    assert "may be over the limit of 5%, but varies too much" in comment(timed(noise=WILD, limit=5))


def test_counts_of_one_function_do_not_disagree_with_the_whole_programs_time():
    benchmark = timed(3)
    benchmark.time.covers_more = True
    assert "disagree" not in (text := comment(benchmark))
    assert "The whole program takes 3.0 times as long" in text


def test_dust_is_not_blamed_for_time():
    dust = [FunctionCosts("innocent", "a.c", {"Ir": 10**6}, {"Ir": 10**6 + 10})]
    text = comment(timed(3, limit=10, counts=1.00001, functions=dust))
    assert "innocent" not in text
    assert "| +&lt;0.01% |  | **+200.0%** |" in text


def test_a_line_that_saves_instructions_gets_no_warning_for_time():
    cause = Cause(function="f", file="a.c", line=3, delta=-500_000)
    result = Result(benchmarks=[timed(3, limit=10, counts=0.5, causes=[cause])])
    assert [note.level for note in annotations(result)] == ["notice"]


def test_a_quiet_page_has_counts_and_times():
    html = page.report(Result(benchmarks=[timed(seconds=2.5e-6)]))
    assert ">1.00 M<" in html and ">steady<" in html and ">2.50 µs<" in html


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(1e-9, "1.00 ns"), (3.2e-10, "320 ps"), (0.01234, "12.3 ms"), (0.9996, "1.00 s"), (1234, "1,230 s"), (0, "0")],
)  # fmt: skip
def test_durations(seconds, text):
    assert numbers.duration(seconds) == text


def test_summary_csv_has_times_and_can_still_be_read_back():
    untimed = timed(name="other").model_copy(update={"time": None})
    result = Result(benchmarks=[timed(2, seconds=1e-9, iterations=64), untimed])
    text = csv_files.summary(result)
    first, second = csv.DictReader(io.StringIO(text))
    assert (first["iterations"], first["pace"], float(first["head_median_seconds"])) == ("64", "slower", 2e-9)
    assert float(first["time_low"]) < 100 < float(first["time_high"])
    assert second["pace"] == second["iterations"] == ""
    columns = load(io.BytesIO(text.encode()), "summary.csv")
    assert [column.profile.totals() for column in columns] == [{"Ir": 2 * 10**6}] * 2


def test_a_speed_up_from_scattered_runs_is_a_range():
    one, two = timed(variant={"threads": "1"}), timed(seconds=0.05, noise=WILD, variant={"threads": "2"})
    assert "| 2 | 4 | ×2.00 | ×0.79 to ×3.37 |" in comment(one, two)


def test_scaling_survives_sharding(tmp_path):
    folders = [
        write_shard(
            tmp_path / name,
            f"{threads}/2",
            "ab",
            benchmarks=[timed(threads**2, name=name, seconds=1 / threads, variant={"threads": str(threads)})],
        )
        for threads, name in enumerate("ab", 1)
    ]
    merge(folders, tmp_path / "out")
    assert "| `b` | 2 | 4 | ×2.00 | ×0.50 |" in (tmp_path / "out/comment.md").read_text()


@pytest.mark.parametrize(
    ("part", "key", "value"),
    [
        *(("base", "seconds", bad) for bad in ([], [1], [0, 0], [1, float("nan")], [1e300] * 2, [1] * 5000)),
        *(("change", "low", bad) for bad in (float("inf"), float("nan"), -101)),
        ("head", "peak_memory", 10**400),
        ("head", "counters", {"cycles": -1}),
    ],
)
def test_impossible_figures_are_refused(part, key, value):
    stored = json.loads(Result(benchmarks=[timed()]).to_json())
    stored["benchmarks"][0]["time"][part][key] = value
    with pytest.raises(CgciError, match=f"time.{part}.{key}"):
        Result.from_json(json.dumps(stored).encode())


def test_a_large_result_fits_and_its_names_stay_text():
    benchmarks = [
        timed(1e20, seconds=1e-15, limit=1, name=f"{at}" + "é" * 200, variant={"threads": str(at)})
        for at in range(1, 150)
    ]
    for benchmark in benchmarks:
        for side in (benchmark.time.base, benchmark.time.head):
            side.counters = {f"@all|<img>{at}{benchmark.name}": 2**63 for at in range(20)}
    text = comment(*benchmarks)
    assert len(text.encode()) <= markdown.MAX_BYTES
    assert "`@all\\|<img>0" in text
    assert "<img>" not in page.report(Result(benchmarks=benchmarks[:2]))
