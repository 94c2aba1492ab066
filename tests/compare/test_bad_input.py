"""Each fault gets its cause, its remedy and the right exit status."""

import shutil

import pytest
from projects import config, program


@pytest.mark.parametrize(
    ("toml", "arguments", "message"),
    [
        (config(), ["nonesuch"], "Unknown revision 'nonesuch'"),
        (config(top="harnes = []"), ["HEAD"], "did you mean 'harness'?"),
        ("build = make", ["HEAD"], "line 1"),
        ('build = "make"', ["HEAD"], "There is no benchmark"),
        (config(), ["HEAD", "--config=absent.toml"], "Cannot read"),
        (config(), ["HEAD~1..HEAD"], "A range will not do"),
        (config(), ["HEAD~5"], "does not go back that far"),
    ],
)
def test_wrong_usage(project, toml, arguments, message):
    project.commit({"cgci.toml": toml})
    outcome = project.compare(*arguments)
    assert outcome.status == 2 and message in outcome.stderr
    assert outcome.result["verdict"] == "failed" and "❌" in outcome.comment


@pytest.mark.parametrize("threshold", ["-1", "nan", "inf", "few"])
def test_a_wrong_threshold_names_its_option(project, threshold):
    outcome = project.compare(f"--threshold={threshold}")
    assert outcome.status == 2 and f"'--threshold': '{threshold}' is not a percentage" in outcome.stderr


def test_outside_a_repository(project):
    shutil.rmtree(project.root / ".git")
    outcome = project.compare()
    assert outcome.status == 2 and "not in a git checkout" in outcome.stderr


def test_without_valgrind(project, tmp_path):
    project.commit({"cgci.toml": config()})
    (tmp_path / "git").symlink_to(shutil.which("git"))
    outcome = project.compare("HEAD", env={"PATH": str(tmp_path)})
    assert outcome.status == 1 and "apt-get install valgrind" in outcome.stderr


def test_a_failed_build_shows_its_log_as_text(project):
    outcome = project.change(
        program(""), "#error ##[error]oops\n", config("cc bench.c || { echo ::stop::; exit 2; }")
    )
    assert (outcome.status, outcome.result["verdict"]) == (1, "failed")
    assert "The build of head exited with status 2" in outcome.stderr and "oops" in outcome.stderr
    assert "##[" not in outcome.stderr and "\n::" not in outcome.stderr + outcome.comment
    assert "oops" in outcome.comment and "oops" in (outcome.out / "logs/build.head.log").read_text()


def test_someone_elses_files_are_never_replaced(project):
    project.commit({"cgci.toml": config(), "logs/mine.txt": "precious"})
    outcome = project.cgci("compare", "--out", ".")
    assert outcome.status == 2 and "did not write" in outcome.stderr
    assert project.git("status", "--porcelain") == ""
