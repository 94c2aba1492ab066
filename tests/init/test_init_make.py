import subprocess

import pytest
from init.drafted import CALLER, LIBRARY, MAIN, Drafted, blamed

NEEDY = "#if !defined NEEDED || !defined __OPTIMIZE__\n#error a flag is missing\n#endif\n" + MAIN


@pytest.mark.parametrize(
    ("makefile", "level"),
    [
        ("CFLAGS = -DNEEDED\nbench: bench.c", "-O2"),
        ("CFLAGS ?= -DNEEDED -O0 -g\nbench: bench.o", "-O2"),
        ("CFLAGS := -DNEEDED -O3\nbench: bench.c", "-O3"),
        ("CC = gcc -DNEEDED\nbench: bench.c\n\t$(CC) $< \\\n\t-o $@", "-O2"),
        ("all: bench\n%: %.c\n\t@cc -DNEEDED -Os -g -o $@ $<", "-Os"),
    ],
)
def test_the_build_is_optimised_and_keeps_the_makefiles_flags(project, makefile, level):
    build = Drafted(project, {"Makefile": f"{makefile}\n", "bench.c": NEEDY}).build
    subprocess.run(["bash", "-ec", build], cwd=project.root, check=True)
    debug_info = subprocess.check_output(["readelf", "--debug-dump=info", project.root / "bench"], text=True)
    assert f" {level} " in debug_info


def test_a_makefile_that_takes_no_flags_gets_a_note(project):
    drafted = Drafted(project, {"Makefile": "bench:\n\tgcc -s -o bench bench.c\n", "bench.c": MAIN})
    assert "Found no way to add `-O2 -g`" in drafted.outcome.stderr
    assert "`bench` is linked with `-s`" in drafted.outcome.stderr
    assert "`harness` has no source of `bench`" in drafted.outcome.stderr


def test_a_benchmark_folder_may_be_a_project_of_its_own(project):
    files = {"bench/Makefile": "sum: sum.c ../work.c\n", "bench/sum.c": CALLER, "work.c": LIBRARY}
    drafted = Drafted(project, files)
    assert (drafted.runs, drafted.harness) == ({"sum": "./sum"}, ["bench/sum.c"])  # not the Makefile's flags


def test_a_recursive_make_works_unedited(project):
    files = {
        "Makefile": ".PHONY: bench\nbench:\n\t$(MAKE) -C lib\n\t$(MAKE) -C bench\n\tcd bench && ./sum 'in put'\n",
        "lib/Makefile": "libwork.a: work.o\n\t$(AR) rcs $@ $^\n",
        "lib/work.c": LIBRARY,
        "bench/Makefile": "sum: sum.c\n\t$(CC) $(CFLAGS) -o $@ $< ../lib/libwork.a\n",
        "bench/sum.c": CALLER,
    }
    drafted = Drafted(project, files)
    assert drafted.config["benchmark"] == [{"name": "sum", "run": "./sum 'in put'", "cwd": "bench"}]
    assert drafted.harness == ["bench/**"]
    assert blamed(project, "lib/work.c", "sum") == ("work", "lib/work.c", 3)


def test_a_tool_with_a_bench_file_is_no_benchmark(project):
    files = {
        "Makefile": "tool: tool.o bench.o\nspeed: speed.o bench.o\n",
        **dict.fromkeys(["tool.c", "bench.c", "speed.c"], ""),
    }
    drafted = Drafted(project, files)
    assert (drafted.runs, drafted.harness) == ({"speed": "./speed"}, [])
