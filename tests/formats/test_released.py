"""A result.json that the first release wrote, cut to two functions a benchmark, opens whole."""

import json
from pathlib import Path

from cgci.model.result import Result
from cgci.report.comparison.annotations import annotations
from cgci.report.comparison.comment import render_comment
from cgci.report.document import Links

STORED = (Path(__file__).with_name("released") / "result-1.json").read_bytes()


def test_every_field_survives_reading_and_writing():
    stored, written = json.loads(STORED), json.loads(Result.from_json(STORED).to_json())
    for old, new in zip(stored.pop("benchmarks"), written.pop("benchmarks"), strict=True):
        assert new == old | {"reason": None, "findings": []}
    assert written == stored


def test_it_is_reported_although_it_has_no_findings():
    result = Result.from_json(STORED)
    comment = render_comment(result, Links())
    assert "🔴 `slower` runs 19.1%" in comment and "samples its instructions vary by" in comment
    assert [(note.level, note.file) for note in annotations(result)] == [("warning", "bench.c")]
