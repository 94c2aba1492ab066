"""A first run is reused only while everything that it depends on stays the same."""

import shutil

import pytest
from projects import CC, config, program

READS = 'long n; FILE *file = fopen({path}, "r"); if (fscanf(file, "%ld", &n)) spin(n * {factor});'


def counted(outcome, side="base"):
    return sum(line == f"cgci: measure bench ({side})" for line in outcome.stderr.splitlines())


def test_base_is_not_counted_again_and_the_report_is_the_same(project):
    first = project.change(program("spin(500000);"), program("spin(600000);")).result
    again = project.compare()
    assert (counted(again), counted(again, "head"), again.runs()) == (0, 0, 1)  # a change is still confirmed
    for key in ("verdict", "base", "head", "functions"):
        assert again["bench"][key] == first["benchmarks"][0][key]
    assert "fn=spin" in (project.out / "profiles/cachegrind.out.1-bench.base").read_text()

    project.write({"bench.c": program("spin(600001);")})
    edited = project.compare("HEAD")
    assert (counted(edited), counted(edited, "head"), edited.verdicts) == (0, 1, {"bench": "unchanged"})
    assert 0 < edited.delta() < 10
    assert {f["file"] for f in edited["bench"]["functions"] if f["name"] == "spin"} == {"bench.c"}
    assert counted(project.compare("HEAD", "--no-cache")) == 1


@pytest.mark.parametrize("what", ["harness", "flags", "header", "library", "input", "env"])
def test_what_makes_a_run_stale(project, tmp_path, what):
    header, library, numbers = tmp_path / "outside.h", tmp_path / "libm.so.6", tmp_path / "numbers"
    header.write_text("#define N 9000")
    numbers.write_text("1")
    shutil.copy(next(p for p in project.root.parents[-1].glob("usr/lib*/**/libm.so.6")), library)
    build = f"{CC} $CFLAGS -include {header} -Wl,--no-as-needed {library} -Wl,-rpath,{tmp_path}"

    def toml(env):
        return config(build, "harness = ['data']", bench={"run": f"./bench {numbers}", "env": env})

    project.commit({"bench.c": program("spin(N);"), "data": "1", "cgci.toml": toml({})})
    project.compare("HEAD")
    match what:
        case "harness":
            project.write({"data": "2"})
        case "header":
            header.write_text("#define N 9001")
        case "library":
            library.touch()
        case "input":
            numbers.write_text("22")
        case "env":
            project.write({"cgci.toml": toml({"A": "1"})})
    assert counted(project.compare("HEAD", env={"CFLAGS": "-Wall"} if what == "flags" else {})) == 1


@pytest.mark.parametrize("what", ["data in a header", "data that the build copies", "a folder of inputs"])
def test_changed_data_makes_a_run_stale(project, tmp_path, what):
    header, copied, inputs = tmp_path / "data.h", tmp_path / "copied", tmp_path / "inputs"
    inputs.mkdir()
    files = {
        "data in a header": header,
        "data that the build copies": copied,
        "a folder of inputs": inputs / "n",
    }
    for file in files.values():
        file.write_text("9000")
    toml = config(f"cp {copied} . && {CC} -I{tmp_path}", bench=f"./bench {inputs}")
    project.commit({"bench.c": program("spin(n);", "long n =\n#include <data.h>\n;"), "cgci.toml": toml})
    project.compare("HEAD")
    files[what].write_text("9001")
    assert counted(project.compare("HEAD")) == 1


def test_an_input_that_cgci_cannot_see_raises_no_alarm(project, tmp_path):
    hidden = tmp_path / "hidden"
    hidden.write_text("500000")
    source = program(READS.format(path=f'"{hidden}"', factor=1))
    project.commit({"bench.c": source, "cgci.toml": config()})
    project.compare("HEAD")
    hidden.write_text("900000")
    project.write({"bench.c": f"{source}// a comment\n"})
    outcome = project.compare("HEAD")
    assert (outcome.verdicts, outcome.delta()) == ({"bench": "unchanged"}, 0)


def test_a_cache_that_cannot_be_written_costs_only_time(project, tmp_path):
    (tmp_path / "file").touch()
    project.commit(
        {"bench.c": program("spin(9000);"), "cgci.toml": config("cc -g -O2 -c bench.c && cc -o bench *.o")}
    )
    assert project.compare("HEAD", env={"XDG_CACHE_HOME": str(tmp_path / "file")}).delta() == 0
