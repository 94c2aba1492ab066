"""A verdict is green only if the change was measured, and small honest benchmarks still get theirs."""

import subprocess

import pytest
from projects import config, program

from cgci.measure.complaints import complaints_in

SUM = "long {name}(long n) {{ volatile long s = 0; for (long i = 0; i < {factor} * n; i++) s += i; return s; }}\n"


def reasons(outcome):
    return {benchmark["name"]: benchmark["reason"] for benchmark in outcome.result["benchmarks"]}


def test_an_installed_copy_never_stands_in_for_the_built_one(project, tmp_path):
    def sources(factor):
        return {
            "sum.c": SUM.format(name="sum", factor=factor),
            "inline.h": "static inline " + SUM.format(name="total", factor=factor),
            "macro.h": f"#define ROUNDS(n) ({factor} * (n))\n",
        }

    prefix = tmp_path / "prefix"
    prefix.mkdir()
    files = {
        **sources(1),
        "call.c": program("sum(100000);", "long sum(long);"),
        "inline.c": program("total(100000);", "#include <inline.h>"),
        "macro.c": program("spin(ROUNDS(100000));", "#include <macro.h>"),
    }
    libraries = (
        "cc -O2 -fPIC -c sum.c && ar rc libsum.a sum.o && cc -shared -Wl,-soname,libsum.so.1 sum.o -o libsum.so.1"
        " && cc -O2 call.c sum.o -o summer"
    )
    for name, text in files.items():
        (prefix / name).write_text(text)
    subprocess.run(libraries, shell=True, cwd=prefix, check=True)
    programs = {
        "shared": f"call.c libsum.so.1 -Wl,-rpath,{prefix}",
        "static": f"call.c {prefix}/libsum.a",
        "inline": f"inline.c -I{prefix}",
        "macro": f"macro.c -I{prefix}",
        "own": "call.c libsum.so.1 -Wl,-rpath,$PWD",
    }
    build = "; ".join([libraries, *(f"cc -O2 -g {words} -o {name}" for name, words in programs.items())])
    toml = config(build, program=f"{prefix}/summer", **{name: f"./{name}" for name in programs})
    project.commit({**files, "cgci.toml": toml})
    project.commit(sources(2))
    outcome = project.compare()
    assert reasons(outcome) == {
        **dict.fromkeys(("program", "shared"), "run-failed"),
        **dict.fromkeys(("static", "inline", "macro"), "change-not-run"),
        "own": "rose",
    }
    for name, copy in {
        "shared": "libsum.so.1",
        "static": "libsum.a",
        "inline": "inline.h",
    }.items():
        assert f"{prefix}/{copy}" in outcome[name]["error"]


def test_a_namesake_of_a_system_file_is_no_installed_copy(project):
    build = "cc -O2 -g -c m.c && ar rc libm.a m.o && cc -O2 -g bench.c m.o -lm -o bench"
    source = program("mine(100000 + cbrt(argc));", '#include <math.h>\n#include "own/math.h"')
    project.commit({"bench.c": source, "m.c": SUM.format(name="mine", factor=1)})
    outcome = project.change("long mine(long);\n", "long mine(long n);\n", config(build), file="own/math.h")
    assert outcome.verdicts == {"bench": "unchanged"}


def test_only_a_benchmark_that_does_next_to_nothing_is_refused(project):
    source = program(
        """
        static char text[4000000];
        if (argc < 2) printf("usage: %s what\\n", argv[0]);
        else if (*argv[1] == 's') spin(500);
        else if (*argv[1] == 'l') return !memchr(memset(text, 1, sizeof text - argc), 0, sizeof text);
        else spin(3);
        """
    )
    stream = (
        '#include <iostream>\nint main(int n, char **) { if (n < 2) std::cout << "usage" << std::endl; }\n'
    )
    build = "cc -O2 -g bench.c -o bench && cc -O2 bench.c -o bare && cc -O2 -s bench.c -o stripped && c++ -O2 -g s.cc -o cpp"
    idle = {"idle": "./bench", "idle-bare": "./bare", "idle-cpp": "./cpp"}
    working = {
        "small": "./bench small",
        "bare": "./bare small",
        "stripped": "./stripped small",
        "libc": "./bench libc",
        "function": {"run": "./bench tiny", "function": "spin"},
    }
    project.commit({"s.cc": stream})
    outcome = project.change(source, f"{source}// A comment.\n", config(build, **idle, **working))
    assert reasons(outcome) == dict.fromkeys(idle, "change-not-run") | dict.fromkeys(working, "within-limit")


def test_giving_up_with_status_0_is_told_from_a_real_improvement(project):
    body = """
        if (*argv[1] == 'r') fputs(HEAD ? "cannot read x\\n" : "error: x is unreadable\\n", stderr);
        if (HEAD && *argv[1] == 'e') perror("Cannot load the table");
        if (HEAD && *argv[1] == 'o') puts("ERROR: unsupported version 3");
        if (HEAD && *argv[1] == 'l') fputs("took the fast path, 0 errors\\n", stderr);
        if (HEAD && *argv[1] == 's') fputs("error: no such plugin\\n", stderr);
        spin(HEAD && *argv[1] != 's' ? 1000 : 900000);
    """
    ways = ("error", "output", "log", "reworded", "same-work")
    toml = config(**{way: f"./bench {way}" for way in ways})
    outcome = project.change(program(body, "#define HEAD 0"), program(body, "#define HEAD 1"), toml)
    assert reasons(outcome) == dict(
        zip(ways, ("gave-up", "gave-up", "fell", "fell", "within-limit"), strict=True)
    )
    assert "unsupported version 3" in outcome.comment
    for command in (["log", "HEAD~1", "HEAD"], ["history", "record", "HEAD"]):
        assert "It printed an error" in project.cgci(*command).stderr


@pytest.mark.parametrize(
    ("line", "is_complaint"),
    [
        ("in.txt: No such file or directory", True),
        ("FileNotFoundError: [Errno 2]", True),
        ("Error: 3 fields expected", True),
        ("usage: bench FILE", True),
        ("open failed: 2", True),
        ("error 5 while reading", True),
        ("120 passed, 0 failed", False),
        ("max error: 1.5e-09", False),
        ("failed=0 missing=0", False),
        ("AVX-512 is not supported, falling back to AVX2", False),
        ("note: cannot use huge pages", False),
    ],
)
def test_what_reads_like_an_error(line, is_complaint):
    assert complaints_in(f"starting\n{line}\n") == [line] * is_complaint


def test_benchmarks_that_share_a_name_fail_and_the_others_still_report(project):
    source = """\
#include <benchmark/benchmark.h>
int main(int count, char **words) {
  for (auto name : {"twice", "twice", "once", "declared"})
    benchmark::RegisterBenchmark(name, [](benchmark::State &s) { for (auto _ : s) benchmark::ClobberMemory(); });
  benchmark::Initialize(&count, words);
  benchmark::RunSpecifiedBenchmarks();
}
"""
    toml = config("c++ -O2 -g b.cc -lbenchmark -o b", b="./b", **{"b/declared": "ls"})
    outcome = project.change(source, source, toml, file="b.cc")
    assert outcome.verdicts == {"b/twice": "failed", "b/once": "unchanged", "b/declared": "failed"}
    assert len(outcome.result["benchmarks"]) == 3 and "its own name" in outcome["b/twice"]["error"]
    logged = project.cgci("log", "HEAD")
    assert logged.stderr.count("2 benchmarks are named") == 2 and "Total Ir" in logged.stdout


def test_a_program_that_only_sleeps_is_still_caught_sleeping_longer(project):
    def sleeping(microseconds):
        return program(f"usleep({microseconds});", "#include <unistd.h>")

    project.commit({"bench.c": sleeping(1000), "cgci.toml": config()})
    project.commit({"bench.c": sleeping(100_000)})
    assert list(reasons(project.compare()).values()) == ["time-slower"]
