"""What `cgci init` writes, keeps and refuses, whatever the build system."""

import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from init.drafted import MAIN, SMALLEST, WORKFLOW, Drafted, refusal

ROOT = Path(__file__).parents[2]


def answering(project, answers):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answers.encode())
    process = project.start("init", stdin=terminal)
    _, stderr = process.communicate()
    os.close(keyboard)
    os.close(terminal)
    assert process.returncode == 0, stderr


def test_it_writes_two_files_and_nothing_else(project):
    drafted = Drafted(project, {**SMALLEST, "Makefile": "$(shell touch litter)\nbench: bench.c\n"})
    left = project.git("status", "--porcelain", "--ignored", "--untracked-files=all")
    assert left.splitlines() == [f"?? {WORKFLOW}", "?? cgci.toml"]
    assert drafted.harness == []  # sharing the only source would leave nothing to compare
    assert drafted.inputs == {"history": True}
    assert drafted.workflow["jobs"]["cgci"]["permissions"] == {"contents": "write", "pull-requests": "write"}


def test_the_manual_shows_what_it_writes(project):
    """The end-to-end tests lint the manual's workflows."""
    shutil.copytree(ROOT / "examples/cmake", project.root, dirs_exist_ok=True)
    Drafted(project, {"cgci.toml": None})
    shown = re.findall(r"(?ms)^```(?:toml|yaml)\n(.*?)^```", (ROOT / "docs/init.md").read_text())
    assert shown[:2] == [(project.root / name).read_text() for name in ("cgci.toml", WORKFLOW)]


def test_yes_overwrites_nothing(project, tmp_path):
    project.commit({**SMALLEST, "cgci.toml": "# mine\n"})
    (project.root / WORKFLOW).parent.mkdir(parents=True)
    (project.root / WORKFLOW).symlink_to(tmp_path / "elsewhere")
    outcome = project.cgci("init", "--yes")
    assert (project.root / "cgci.toml").read_text() == "# mine\n"
    assert not (tmp_path / "elsewhere").exists()
    assert "Kept your cgci.toml" in outcome.stderr
    assert 'run = "./bench"' in outcome.stdout


def test_at_a_terminal_it_asks_about_each_file(project):
    project.commit({**SMALLEST, "cgci.toml": "# mine\n"})
    answering(project, "\nn\n")
    assert project.git("status", "--porcelain") == ""
    answering(project, "y\n\n")
    assert "[[benchmark]]" in (project.root / "cgci.toml").read_text()
    assert (project.root / WORKFLOW).exists()


def test_without_a_terminal_it_shows_the_proposal_and_does_not_wait(project):
    project.commit(SMALLEST)
    with project.start("init", stdin=subprocess.PIPE) as process:
        assert process.wait(timeout=120) == 2
        assert "[[benchmark]]" in process.stdout.read()
        assert "--yes" in process.stderr.read()
    assert project.git("status", "--porcelain") == ""


def test_a_workflow_that_already_runs_cgci_gets_no_rival(project):
    project.commit({**SMALLEST, ".github/workflows/ci.yaml": "- uses: someone/cgci@v1\n"})
    assert "ci.yaml already runs cgci" in project.cgci("init", "--yes").stderr
    assert not (project.root / WORKFLOW).exists()


@pytest.mark.parametrize(("branch", "pattern"), [("trunk", "trunk"), ("1.0", "1.0"), ('c++"', r'c\+\+"')])
def test_pushes_to_the_origins_default_branch_are_recorded(project, branch, pattern):
    project.git("update-ref", f"refs/remotes/origin/{branch}", project.commit({}))
    project.git("symbolic-ref", "refs/remotes/origin/HEAD", f"refs/remotes/origin/{branch}")
    events = Drafted(project, SMALLEST).workflow[True]  # YAML 1.1 reads `on` as true
    assert events["push"] == {"branches": [pattern]}


def test_the_branch_in_hand_is_not_taken_for_the_default(project):
    project.commit({})
    project.git("branch", "--move", "master")
    project.git("switch", "--quiet", "--create", "add-cgci")
    assert Drafted(project, SMALLEST).workflow[True]["push"] == {"branches": ["master"]}


def test_the_project_around_the_users_folder_comes_first(project):
    project.commit({f"{folder}/{name}": text for folder in "ab" for name, text in SMALLEST.items()})
    root, project.root = project.root, project.root / "b"
    assert 'cwd = "b"' in project.cgci("init", "--yes").stdout
    assert (root / "cgci.toml").exists()


@pytest.mark.parametrize(
    ("files", "status", "message"),
    [
        ({"main.c": MAIN}, 2, "Found no build system"),
        ({"Makefile": "workbench: workbench.c\n", "workbench.c": MAIN}, 2, "Found no benchmark."),
        ({"Makefile": "this is no rule\n"}, 1, "missing separator"),
    ],
)
def test_it_says_why_it_has_nothing_to_propose(project, files, status, message):
    outcome = refusal(project, files)
    assert (outcome.status, message in outcome.stderr) == (status, True), outcome.stderr


@pytest.mark.parametrize(
    ("marker", "tool"),
    [("CMakeLists.txt", "cmake"), ("Cargo.toml", "cargo"), ("meson.build", "meson"), ("WORKSPACE", "bazel")],
)
def test_a_missing_tool_is_named(project, tmp_path, marker, tool):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    outcome = refusal(project, {marker: "project('p')\n"}, env={"PATH": str(tmp_path)})
    assert f"`{tool}` is not on PATH.\nInstall" in outcome.stderr


def test_it_needs_a_commit(project):
    outcome = project.cgci("init", "--yes")
    assert (outcome.status, "Commit the project first" in outcome.stderr) == (2, True)
