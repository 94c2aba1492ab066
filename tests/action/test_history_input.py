import json

import pytest
from action.hosting import pull_request
from action.standin import StandIn, finished_run, serving, zipped

from cgci.action.inputs import ActionInputs

OTHER = "b" * 40


@pytest.fixture(autouse=True)
def api():
    with serving(StandIn()) as github:
        yield github


@pytest.fixture
def publish(runner, api):
    def step(event, sha, base, head=None, history=True, **payload):
        runner.start(event, sha, **payload)
        runner.env["GITHUB_API_URL"] = api.url
        runner.job.save_inputs(ActionInputs(history=history, name="gcc"))
        runner.job.output.mkdir(exist_ok=True)
        (runner.job.output / "result.json").write_text(result(base, head or sha))
        return runner.step("publish", artefact_url="url")

    return step


def result(base, head):
    benchmark = {"name": "parse", "verdict": "regression", "base": {"Ir": 1000}, "head": {"Ir": 2000}}
    return json.dumps({"base": {"commit": base}, "head": {"commit": head}, "benchmarks": [benchmark]})


def test_pushes_are_recorded_and_both_kinds_of_comment_show_the_trend(runner, origin, api, publish):
    commits = [origin.commit(name) for name in "abc"]
    for base, head in (commits[:2], commits[1:]):
        assert publish("push", head, base, ref="refs/heads/main").exit_code == 0
    recorded = origin.git("rev-parse", "cgci-history")

    publish("pull_request", OTHER, commits[-1], pull_request=pull_request(commits[-1], OTHER))
    api.open_pull(8, OTHER)
    api.upload(
        "cgci-gcc", zipped({"action.json": '{"name": "gcc"}', "result.json": result(commits[-1], OTHER)})
    )
    runner.start("workflow_run", commits[-1], workflow_run=finished_run(OTHER))
    runner.env["GITHUB_API_URL"] = api.url
    runner.step("comment", history="true")

    assert ["Trend" in comment["body"] for comment in api.comments] == [True, True]
    assert origin.git("rev-parse", "cgci-history") == recorded


@pytest.mark.parametrize(
    ("event", "ref", "history"),
    [
        ("push", "refs/heads/main", False),
        ("push", "refs/heads/topic", True),
        ("push", "refs/tags/main", True),
        ("workflow_dispatch", "refs/heads/main", True),
    ],
)
def test_nothing_else_is_recorded(origin, publish, event, ref, history):
    head = origin.commit("a")

    assert publish(event, head, head, history=history, ref=ref).exit_code == 0
    assert not origin.git("branch", "--list", "cgci-history")


def test_a_result_cannot_be_recorded_for_another_commit(origin, publish):
    base, head = origin.commit("a"), origin.commit("b")

    assert publish("push", head, base, base, ref="refs/heads/main").exit_code == 1
    assert not origin.git("branch", "--list", "cgci-history")


def test_a_failed_look_up_only_warns(api, publish):
    done = publish("pull_request", OTHER, OTHER, pull_request=pull_request(OTHER, OTHER))

    assert done.exit_code == 0
    assert "::warning title=cgci::The report has no trends" in done.output
    assert len(api.comments) == 1
