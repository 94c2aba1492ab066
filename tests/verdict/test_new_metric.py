"""A metric that is no sum over functions, and comes from another run, needs a declaration and a reader."""

import csv
import io
import os

import pytest
from projects import config, program

# Python runs this before cgci. It stands for the edits to model/metrics.py and measure/readings.py.
ADDITION = """
from cgci.measure.readings import READERS
from cgci.model.metrics import METRICS, Metric, RunKind, Unit

METRICS["peak-memory"] = Metric(
    key="peak-memory", label="peak memory", kind=RunKind.UNCOUNTED, unit=Unit.BYTES, adds_up=False, default_percent=10
)
READERS["peak-memory"] = lambda run: int(run.output_tail)
"""
BODY = 'spin(200000); fprintf(stderr, "%d", MEBIBYTES << 20);'


@pytest.fixture
def env(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(ADDITION)
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")]))
    }


def test_it_reaches_the_verdict_the_reports_and_the_other_commands(project, env):
    toml = config(bench="./bench", loose={"run": "./bench", "limits": {"peak-memory": 80}})
    commits = [
        project.commit({"bench.c": program(BODY, f"#define MEBIBYTES {size}"), "cgci.toml": toml})
        for size in (20, 20, 30)
    ]
    outcome = project.compare(env=env)
    assert outcome.verdicts == {"bench": "regression", "loose": "unchanged"}
    assert (outcome["bench"]["event"], outcome["bench"]["causes"], outcome["bench"]["excess"]) == (
        "peak-memory",
        [],
        50,
    )
    assert outcome.comment.startswith("### 🔴 `bench` takes 50.0% more peak memory\n")
    assert "went from 20.0 MiB to 30.0 MiB" in outcome.comment and "up to 51%" in outcome.comment
    rows = csv.DictReader(io.StringIO((project.out / "summary.csv").read_text(encoding="utf-8-sig")))
    assert {row["delta"] for row in rows if row["event"] == "peak-memory"} == {str(10 << 20)}
    assert "peak-memory" not in (project.out / "functions.csv").read_text()
    assert project.cgci("diff", project.out / "result.json", env=env).status == 0

    assert commits[2] in project.cgci("bisect", commits[0], "HEAD", "--out", project.out, env=env).stdout
    project.cgci("history", "record", env=env)
    assert str(30 << 20) in project.cgci("history", "show", "--local", "--format=csv", env=env).stdout
