"""What each side is built from, and what is left as it was."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from projects import CC, Project, config, program

from cgci.measure.pinning import pinned_date

USES_ROUNDS = program("spin(ROUNDS);", '#include "lib/rounds.h"')


def snapshot(root):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in root.rglob("*") if path.is_file()}


def processes_under(folder):
    def is_under(process):
        try:
            return (process / "cwd").readlink().is_relative_to(folder)
        except OSError:
            return False

    return [process for process in Path("/proc").glob("[0-9]*") if is_under(process)]


def hear_interrupts():
    """A shell starts background jobs, such as a test run, with Ctrl-C ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_by_default_the_working_tree_meets_the_merge_base(project):
    fork = project.commit(
        {"bench.c": program("spin(500000);"), "gone.c": "", "cgci.toml": config(f"test ! -e bench && {CC}")}
    )
    project.commit({"bench.c": "main has moved on"})
    project.git("checkout", "--quiet", "-b", "topic", fork)
    project.write({"bench.c": USES_ROUNDS, "lib/rounds.h": "#define ROUNDS 600000", "gone.c": None})
    project.git("add", "bench.c")
    subprocess.run(["cp", "/bin/true", project.root / "bench"], check=True)  # a stale build
    before = snapshot(project.root)
    outcome = project.cgci("compare", "--out", project.out)
    assert outcome.verdicts == {"bench": "regression"}
    assert outcome.result["base"]["commit"] == fork and outcome.result["head"]["dirty"]
    assert snapshot(project.root) == before


def test_the_default_output_folder_does_not_show_in_git(project):
    project.commit({"bench.c": program(""), "cgci.toml": config()})
    assert [project.cgci("compare").status for _ in range(2)] == [0, 0]
    assert (project.root / "cgci-out/report.html").exists()
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("copy", ["initialised", "never fetched", "edited"])
def test_each_side_gets_its_own_submodule(project, tmp_path, copy):
    library = Project(tmp_path / "library")
    library.commit({"rounds.h": "#define ROUNDS 500000"})
    project.git("submodule", "--quiet", "add", "../library", "lib")
    project.commit({"bench.c": USES_ROUNDS, "cgci.toml": config()})
    if copy == "edited":
        project.write({"lib/rounds.h": "#define ROUNDS 600000"})
    else:
        library.commit({"rounds.h": "#define ROUNDS 600000"})
        project.git("submodule", "--quiet", "update", "--remote")
        project.commit({})
    if copy == "never fetched":
        project.git("clone", "--quiet", project.root, tmp_path / "clone")
        project.root = tmp_path / "clone"
    before = snapshot(project.root)
    outcome = project.compare("HEAD") if copy == "edited" else project.compare()
    assert outcome.verdicts == {"bench": "regression"}, outcome.stderr
    assert snapshot(project.root) == before


def test_builds_see_tags_lfs_files_and_the_whole_of_a_sparse_checkout(project):
    project.git("lfs", "install", "--local")
    project.git("lfs", "track", "*.h")
    toml = config(f"git describe --dirty | grep -E '^v1(-1-g[0-9a-f]+)?$' && {CC}")
    project.commit({"bench.c": USES_ROUNDS, "lib/rounds.h": "#define ROUNDS 500000", "cgci.toml": toml})
    project.git("tag", "--annotate", "--message=v1", "v1")
    project.commit({"lib/rounds.h": "#define ROUNDS 600000"})
    project.git("sparse-checkout", "set", "elsewhere")
    assert project.compare("HEAD~1").verdicts == {"bench": "regression"}


def test_only_named_variables_reach_a_build_and_none_a_benchmark(project):
    checks = 'test -z "${GITHUB_TOKEN-}" && test "$PRIVATE $CFLAGS" = "key -O1"'
    source = program('return getenv("GITHUB_TOKEN") || getenv("PRIVATE") || strcmp(getenv("SIZE"), "3");')
    toml = config(
        f"{checks} || exit 1; {CC}", 'pass-env = ["PRIVATE"]', bench={"run": "./bench", "env": {"SIZE": 3}}
    )
    project.commit({"bench.c": source, "cgci.toml": toml})
    outcome = project.compare("HEAD", env={"GITHUB_TOKEN": "secret", "PRIVATE": "key", "CFLAGS": "-O1"})
    assert outcome.verdicts == {"bench": "unchanged"}


def test_a_harness_file_is_not_written_through_a_link(project, tmp_path):
    (tmp_path / "outside").mkdir()
    (project.root / "harness").symlink_to(tmp_path / "outside")
    project.commit({"cgci.toml": config("cc harness/bench.c -o bench", 'harness = ["harness/**"]')})
    (project.root / "harness").unlink()
    project.commit({"harness/bench.c": program("")})
    assert project.compare().verdicts == {"bench": "unchanged"}
    assert not any((tmp_path / "outside").iterdir())


@pytest.mark.parametrize("stage", ["build", "run"])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_an_interrupted_run(project, tmp_path, stage, how):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    hang = f"(setsid sleep 600 &); touch {tmp_path}/started; sleep 600"
    project.commit(
        {"cgci.toml": config(hang if stage == "build" else "true", bench="sh hang.sh"), "hang.sh": hang}
    )
    before = snapshot(project.root)
    process = project.start(
        "compare",
        "--out",
        project.out,
        env={"TMPDIR": str(scratch)},
        start_new_session=True,
        preexec_fn=hear_interrupts,
    )
    assert eventually((tmp_path / "started").exists)
    os.killpg(process.pid, how)
    _, stderr = process.communicate(timeout=60)
    if how == signal.SIGKILL:
        assert eventually(lambda: not processes_under(scratch))
    else:
        assert (process.returncode, processes_under(scratch), list(scratch.iterdir())) == (130, [], [])
        assert "Traceback" not in stderr
    assert '"verdict":"failed"' in (project.out / "result.json").read_text()
    assert snapshot(project.root) == before


@pytest.mark.parametrize(
    ("build", "run"),
    [
        ("cc bench.c -o {outside}/$$ && mv {outside}/$$ {outside}/bench", "{outside}/bench"),
        ("true", "{checkout}/bench"),
        (
            "cc -g -c bench.c -o {outside}/$$ && mv -n {outside}/$$ {outside}/a.o || true; cc {outside}/a.o -o bench",
            "./bench",
        ),
    ],
    ids=["shared folder", "the user's build", "shared object file"],
)
def test_a_program_that_both_sides_share_is_never_green(project, tmp_path, build, run):
    places = {"outside": tmp_path, "checkout": project.root}
    subprocess.run(["cp", "/bin/true", project.root / "bench"], check=True)
    project.write({".gitignore": "bench"})
    outcome = project.change(
        program("spin(9);"),
        program("spin(900000);"),
        config(build.format(**places), bench=run.format(**places)),
    )
    assert outcome.status == 1 and "ran the same file" in outcome["bench"]["error"]


def test_the_users_own_library_or_module_is_never_measured_for_both(project):
    library = "void work(void) {}"
    build = "mkdir build && cc -shared lib.c -o build/libw.so && cc bench.c -Lbuild -lw -o bench"
    python = {
        "run": f"{sys.executable} -S -c 'import module'",
        "env": {"PYTHONPATH": str(project.root / "src")},
    }
    toml = config(build, native="./bench", python=python)
    files = {"lib.c": library, "bench.c": program("work();", "void work(void);"), "src/module.py": ""}
    project.commit({**files, "cgci.toml": toml, ".gitignore": "build\nbench"})
    subprocess.run(build, shell=True, cwd=project.root, check=True)
    outcome = project.compare("HEAD", env={"LD_LIBRARY_PATH": str(project.root / "build")})
    assert all("ran the same file" in outcome[name]["error"] for name in ("native", "python"))


def test_an_edit_that_git_was_told_to_ignore_an_odd_file_name_and_an_odd_tmpdir(project, tmp_path):
    name = os.fsdecode(b"caf\xe9.c")
    project.commit({name: program("spin(500000 + time(NULL) % 2);"), "cgci.toml": config()})
    project.git("update-index", "--assume-unchanged", name)
    project.write({name: program(f"spin(600000); return time(NULL) < {pinned_date().timestamp():.0f};")})
    (tmp_path / "my temp").mkdir()
    outcome = project.compare("HEAD", env={"TMPDIR": str(tmp_path / "my temp")})
    assert outcome["bench"]["causes"][0]["file"] == "caf\ufffd.c" and outcome["bench"]["causes"][0]["edited"]
