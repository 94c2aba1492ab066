"""The real library, in the version that is installed. CXXFLAGS and LDFLAGS can point at another."""

import json

import pytest
from projects import Project, config

BUILD = "c++ -O2 -g $CXXFLAGS -o bench bench.cpp work.cpp $LDFLAGS -lbenchmark -pthread"
WORK = """\
void work(long n) {{ for (volatile long i = 0; i < {work} * n; i = i + 1); }}
void prepare(long n) {{ for (volatile long i = 0; i < {prepare} * n + 1; i = i + 2); }}
"""


def suite(cases):
    """Return the source of a benchmark program with these cases."""
    return f"""\
#include <benchmark/benchmark.h>
#include <chrono>
#include <cstdlib>
#include <cstdio>
#include <ctime>
#include <unistd.h>
#include <thread>
using benchmark::State;
void work(long), prepare(long);
static void plain(State &state) {{ prepare(100000); for (auto _ : state) work(state.range(0)); }}
{cases}
BENCHMARK_MAIN();
"""


KINDS = """
BENCHMARK(plain)->Arg(50)->Arg(500000);
BENCHMARK(plain)->Name("odd <T*, (a|b)> [1] $x")->Arg(500)->MinTime(2)->UseRealTime()->MeasureProcessCPUTime();
BENCHMARK(plain)->Name("threads")->Arg(500)->Threads(2);
BENCHMARK(plain)->Name("fixed")->Arg(500)->Iterations(7)->Repetitions(2);
static void pauses(State &state) {
  for (auto _ : state) { state.PauseTiming(); prepare(50000); state.ResumeTiming(); work(5000); }
}
BENCHMARK(pauses);
static void worker(State &state) { for (auto _ : state) std::thread(work, 100000).join(); }
BENCHMARK(worker);
static void own_timer(State &state) {
  timespec now;
  auto read = [&] { clock_gettime(CLOCK_MONOTONIC, &now), clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now); };
  for (auto _ : state) { read(); work(50000); read(); }
}
BENCHMARK(own_timer);
static void expires(State &state) {
  auto expiry = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  for (auto _ : state) if (std::chrono::steady_clock::now() < expiry) work(50000);
}
BENCHMARK(expires)->UseRealTime();
static int banner = printf("Loaded at %ld\\n", (long)getpid());
static void set_up_only(State &state) { prepare(100000); for (auto _ : state) benchmark::ClobberMemory(); }
BENCHMARK(set_up_only);
"""


@pytest.fixture(scope="module")
def doubled(tmp_path_factory):
    """Compare two commits, between which the timed work doubles and the untimed work triples."""
    project = Project(tmp_path_factory.mktemp("google") / "project")
    project.commit({"bench.cpp": suite(KINDS)})
    base, head = WORK.format(work=1, prepare=1), WORK.format(work=2, prepare=3)
    return project.change(base, head, config(BUILD), file="work.cpp")


def test_each_kind_of_case_shows_the_timed_work_and_nothing_else(doubled):
    cases = {b["name"].removeprefix("bench/"): b for b in doubled.result["benchmarks"]}
    assert [b["error"] for b in cases.values()] == [None] * len(cases)
    assert {name.partition("/min_time")[0]: b["iterations"] for name, b in cases.items()} == {
        "plain/50": 1000,
        "plain/500000": 10,
        "odd <T*, (a|b)> [1] $x/500": 1000,
        "threads/500/threads:2": 2000,
        "fixed/500/iterations:7/repeats:2": 14,
        "pauses": 10,
        "worker": 10,
        "own_timer": 1,
        "expires/real_time": 10,
        "set_up_only": 1000,
    }
    assert cases.pop("set_up_only")["verdict"] == "unchanged"
    for name, case in cases.items():
        assert case["verdict"] == "regression", name
        assert 1.9 < case["head"]["Ir"] / case["base"]["Ir"] < 2.01, name
        assert (case["causes"][0]["function"], case["causes"][0]["line"]) == ("work(long)", 1), name
        assert sum(function["head"]["Ir"] for function in case["functions"]) == case["head"]["Ir"]
        assert not case["output_changed"]


def test_cases_that_come_go_or_cannot_be_counted(project):
    both = """
    static void fails(State &state) { state.SkipWithError("no input"); }
    static void spawns(State &state) { for (auto _ : state) benchmark::DoNotOptimize(system("true")); }
    BENCHMARK(fails); BENCHMARK(spawns)->Iterations(1);
    """
    project.commit({"work.cpp": WORK.format(work=1, prepare=0)})
    base, head = (suite(f'{both} BENCHMARK(plain)->Name("{name}")->Arg(1);') for name in ("old", "young"))
    outcome = project.change(base, head, config(BUILD), file="bench.cpp")
    assert outcome.verdicts == {
        "bench/fails": "failed",
        "bench/spawns/iterations:1": "not-compared",
        "bench/young/1": "new",
        "bench/old/1": "removed",
    }
    assert outcome["bench/fails"]["log"] == "no input"


def test_a_case_that_skips_itself_is_no_failure(project):
    skips = 'static void skips(State &state) { state.SkipWithMessage("no AVX"); } BENCHMARK(skips);'
    project.commit({"bench.cpp": suite(skips), "work.cpp": WORK.format(work=1, prepare=0)})
    outcome = project.compare("HEAD", "HEAD", f"--build={BUILD}", "--run=./bench")
    if "SkipWithMessage" in outcome.stderr:
        pytest.skip("needs Google Benchmark 1.8")
    assert (outcome.status, outcome.verdicts) == (0, {"./bench/skips": "skipped"})
    assert outcome["./bench/skips"]["notes"] == ["The case skipped itself: no AVX"]


def test_a_series_keeps_one_number_of_iterations(project):
    """The cost of an iteration crosses from one band to the next."""
    toml = config(BUILD, bench="./bench --benchmark_filter=plain/5000$")
    project.commit({"bench.cpp": suite("BENCHMARK(plain)->Arg(5000)->Arg(1);"), "cgci.toml": toml})
    commits = [project.commit({"work.cpp": WORK.format(work=work, prepare=0)}) for work in (1, 10)]
    runs = json.loads(project.cgci("log", *commits, "--format=json").stdout)["runs"]
    assert runs[1]["totals"]["Ir"] / runs[0]["totals"]["Ir"] == pytest.approx(10, rel=0.01)


def test_a_cases_wall_time_is_that_of_an_iteration(project):
    naps = "static void naps(State &s) { for (auto _ : s) work(0); } BENCHMARK(naps)->Iterations(2);"
    project.commit({"bench.cpp": suite(naps)})
    work = "#include <unistd.h>\nvoid prepare(long) {{}}\nvoid work(long) {{ usleep({}); }}\n"
    toml = config(BUILD, bench={"run": "./bench", "wall_time": {"runs": 3}})
    outcome = project.change(work.format(100), work.format(50000), toml, file="work.cpp")
    time = outcome["bench/naps/iterations:2"]["time"]
    assert time["base"]["median"] < 0.05 <= time["head"]["median"]


@pytest.mark.alone
def test_a_cost_that_the_counted_iterations_never_reach_is_found_natively(project):
    project.commit(
        {"bench.cpp": suite("static void rare(State &s) { for (auto _ : s) work(0); } BENCHMARK(rare);")}
    )
    work = """void prepare(long) {{}}
        void work(long) {{
          static int calls;
          for (volatile int i = 0, n = ++calls % 4000 ? 50 : 0; i < n; i = i + 1);
          if (calls % 4000 == 0) for (volatile int i = 0; i < {}; i = i + 1);
        }}"""
    benchmark = project.change(work.format(1000), work.format(5000000), config(BUILD), file="work.cpp")[
        "bench/rare"
    ]
    assert (benchmark["verdict"], benchmark["counts_verdict"]) == ("regression", "unchanged")
    assert (benchmark["causes"][0]["function"], benchmark["causes"][0]["line"]) == ("work", 5)


def test_a_script_hides_the_framework_until_it_is_named(project):
    toml = config(
        BUILD,
        hidden="sh run.sh",
        named={"run": "sh run.sh", "framework": "google-benchmark", "iterations": 100},
        nothing="./bench --benchmark_filter=absent",
        broken="sh run.sh; false",
    )
    project.commit({"bench.cpp": suite("BENCHMARK(plain)->Arg(100);"), "run.sh": './bench "$@"'})
    outcome = project.change(*(WORK.format(work=n, prepare=0) for n in (2, 1)), toml, file="work.cpp")
    assert outcome.verdicts == {
        "hidden": "not-compared",
        "named/plain/100": "improvement",
        "nothing": "failed",
        "broken": "not-compared",
    }
    assert "framework" in outcome["hidden"]["error"]
    assert outcome["named/plain/100"]["iterations"] == 100
