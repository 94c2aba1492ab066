"""Limits, accepted regressions, and changes to the rules."""

import re

from projects import config, program

BASE, HEAD = program("spin(500000);"), program("spin(520000);")  # about +3.7%


def test_limits_per_benchmark_per_event_and_with_a_floor(project):
    toml = config(
        top="[limits]\nIr = 10",
        inherited="./bench",
        tighter={"run": "./bench", "limits": {"Ir": 2}},
        floored={"run": "./bench", "limits": {"Ir": {"percent": 2, "floor": 1000000}}},
        writes={"run": "./bench", "limits": {"Dw": 1}},
    )
    outcome = project.change(BASE, HEAD, toml)
    assert outcome.verdicts == {
        "inherited": "unchanged",
        "tighter": "regression",
        "floored": "unchanged",
        "writes": "regression",
    }
    assert outcome["writes"]["event"] == "Dw"


def test_the_printed_line_accepts_the_regression(project, tmp_path):
    line = re.search(r"^cgci-accept: .*", project.change(BASE, HEAD).comment, re.MULTILINE)[0]
    (tmp_path / "body").write_text(f"Fixes a bug.\r\n\r\n{line.replace('<reason>', 'bounds checks')}\r\n")
    outcome = project.compare("--description", tmp_path / "body")
    assert (outcome.status, outcome.result["verdict"]) == (0, "accepted")
    assert "bounds checks" in outcome.comment


def test_a_trailer_accepts_up_to_its_ceiling(project):
    project.commit(
        {"bench.c": BASE, "cgci.toml": config(a="./bench", b="./bench", c="./bench")},
        "cgci-accept: c up to 9%: long ago",
    )
    project.commit(
        {"bench.c": HEAD}, "Check\n\nCgci-Accept: a up to 9%: safety\nCgci-Accept: b up to 2%: safety"
    )
    outcome = project.compare()
    assert outcome.verdicts == {"a": "accepted", "b": "regression", "c": "regression"}
    assert "more than the 2%" in outcome.comment


def test_loosening_a_limit_is_pointed_out(project):
    project.commit({"bench.c": BASE, "cgci.toml": config()})
    project.commit({"bench.c": HEAD, "cgci.toml": config(top="[limits]\nIr = 20\ncycles = false")})
    outcome = project.compare()
    assert outcome.verdicts == {"bench": "unchanged"}
    assert "loosens the limit on instructions from 1% to 20%" in outcome.comment
    assert "estimated cycles from 5% (floor 10,000) to none" in outcome.comment


def test_widening_the_harness_is_pointed_out(project):
    project.commit({"bench.c": BASE, "cgci.toml": config()})
    project.commit({"bench.c": HEAD, "cgci.toml": config(top='harness = ["*.c"]')})
    assert "adds `*.c` to `harness`" in project.compare().comment
