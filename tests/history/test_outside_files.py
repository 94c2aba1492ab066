"""Neither a cached count nor a record outlives a file outside the repository that it depends on."""

import csv
import io
import json
import subprocess

import pytest
from projects import CC, config, program


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_log_builds_again_only_when_something_that_the_build_read_has_changed(project, tmp_path, compiler):
    header = tmp_path / "Rounds"

    def install_library(rounds):
        (tmp_path / "more.c").write_text(f"int more = {rounds};")
        subprocess.run("cc -c more.c && ar rc libmore.a more.o", shell=True, cwd=tmp_path, check=True)

    def log():
        outcome = project.cgci("log", "HEAD", "--format=json")
        return json.loads(outcome.stdout)["runs"][0]["totals"]["Ir"], outcome.stderr.count("cgci: build ")

    header.write_text("#define N 100000")
    install_library(0)
    build = f"{compiler} -O2 -g -I{tmp_path} -c bench.c && {compiler} bench.o -L{tmp_path} -lmore -o bench"
    source = program("spin(N + more);", "#include <Rounds>\nextern int more;")
    project.commit({"bench.c": source, "cgci.toml": config(build)})
    first, _ = log()
    assert log() == (first, 0)
    header.write_text("#define N 200000")
    second, _ = log()
    install_library(100000)
    assert first + 100000 < second < log()[0] - 100000


def test_a_changed_header_is_a_break_and_one_more_header_is_not(project, tmp_path):
    header = tmp_path / "dep.h"
    header.write_text("#define N 100000")
    toml = config(f"{CC} -I{tmp_path}")

    def record(files):
        project.commit(files)
        assert project.cgci("history", "record", "HEAD").status == 0

    record({"bench.c": program("spin(N);", "#include <dep.h>"), "cgci.toml": toml})
    header.touch()
    record({"bench.c": program("spin(N + 5000);", "#include <dep.h>\n#include <math.h>")})
    header.write_text("#define N 200000")
    record({"README": "Only words."})
    shown = project.cgci("history", "show", "--local", "--format=csv").stdout
    _, step, upgrade = csv.DictReader(io.StringIO(shown))
    assert int(step["delta"]) > 5000 and not step["break"]
    assert not upgrade["delta"] and "outside the repository" in upgrade["break"]


def test_a_build_may_run_a_tool_with_a_sanitiser(project):
    build = f"cc -fsanitize=address bench.c -o tool && ./tool && {CC}"
    project.commit({"bench.c": program("spin(9000);"), "cgci.toml": config(build)})
    assert project.cgci("log", "HEAD").status == 0
