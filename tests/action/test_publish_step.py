import json
import os

import pytest
from action.hosting import API, pull_request

from cgci.action.inputs import ActionInputs
from cgci.action.job_folder import FetchOutcome
from cgci.pipeline.output import LARGEST_RESULT

THREAD = f"{API}/repos/o/r/issues/7/comments"
BASE, HEAD = "a" * 40, "b" * 40
ARTEFACT = "https://github.example/o/r/actions/runs/5/artifacts/1"


@pytest.fixture(autouse=True)
def measured(runner, api):
    runner.start("pull_request", HEAD, pull_request=pull_request(BASE, HEAD))
    runner.job.save_inputs(ActionInputs())
    runner.job.save_fetch_outcome(FetchOutcome(base=BASE, head=HEAD, config=None, rust=False))
    runner.job.output.mkdir()
    api.get(THREAD, json=[])
    api.post(THREAD, status=201, json={"id": 1, "html_url": "https://github.example/comment"})


def leave(runner, *verdicts, **fields):
    costs = {"base": {"Ir": 1000}, "head": {"Ir": 2000}, **fields}
    benchmarks = [{"name": f"bench{n}", "verdict": verdict, **costs} for n, verdict in enumerate(verdicts)]
    result = {"base": {"commit": BASE}, "head": {"commit": HEAD}, "benchmarks": benchmarks}
    (runner.job.output / "result.json").write_text(json.dumps(result))


def posted(api):
    return [json.loads(call.request.body)["body"] for call in api.calls if call.request.method == "POST"]


def test_the_report_is_rendered_afresh_for_the_comment_and_the_summary(runner, api):
    leave(runner, "regression", causes=[{"function": "parse", "file": "a.c", "line": 3, "delta": 1000}])
    (runner.job.output / "comment.md").write_text("planted")

    done = runner.step("publish", artefact_url=ARTEFACT)

    [body] = posted(api)
    assert body == f"<!-- cgci name= run=5 head={HEAD} -->\n{runner.summary()[:-1]}"
    assert "bench0" in body and ARTEFACT in body and "planted" not in body
    assert "file=a.c,line=3::" in done.output
    assert runner.outputs() == {
        "verdict": "regression",
        "folder": str(runner.job.output),
        "comment-url": "https://github.example/comment",
    }


@pytest.mark.parametrize(
    ("verdicts", "lenient", "strict"),
    [
        (["unchanged", "accepted", "new"], 0, 0),
        (["regression"], 0, 1),
        (["improvement", "not-compared"], 0, 1),
        (["unchanged", "failed"], 1, 1),
        ([], 1, 1),
    ],
)
def test_what_fails_the_job(runner, verdicts, lenient, strict):
    leave(runner, *verdicts)

    assert runner.step("publish").exit_code == lenient
    runner.job.save_inputs(ActionInputs(fail_on_regression=True))
    assert runner.step("publish").exit_code == strict


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda file: file.unlink(), "left no result.json"),
        (lambda file: file.symlink_to(file.rename(file.with_name("other"))), "left no result.json"),
        (lambda file: file.write_text("{"), "not a cgci result"),
        (lambda file: os.truncate(file, LARGEST_RESULT + 1), "is over"),
    ],
)
def test_an_unreadable_result_is_a_failure(runner, damage, problem):
    leave(runner, "unchanged")
    damage(runner.job.output / "result.json")

    done = runner.step("publish")

    assert done.exit_code == 1
    assert problem in done.output
    assert runner.outputs()["verdict"] == "failed"


def test_a_result_cannot_issue_commands(runner):
    leave(runner, "failed", error="x\n::add-mask::a\r::add-mask::b")

    lines = runner.step("publish", artefact_url=ARTEFACT).output.splitlines()

    assert [line.split()[0] for line in lines] == ["::error"]


@pytest.mark.parametrize(("status", "exit_code", "said"), [(403, 0, "There is no comment"), (422, 1, "422")])
def test_the_summary_survives_a_refused_comment(runner, api, status, exit_code, said):
    leave(runner, "regression")
    api.replace("POST", THREAD, status=status)

    done = runner.step("publish")

    assert done.exit_code == exit_code
    assert said in done.output
    assert "bench0" in runner.summary()


@pytest.mark.parametrize(("event", "comment"), [("pull_request", False), ("pull_request_target", True)])
def test_no_comment_when_it_is_off_or_the_event_was_refused(runner, api, event, comment):
    leave(runner, "regression")
    runner.env["GITHUB_EVENT_NAME"] = event
    runner.job.save_inputs(ActionInputs(comment=comment))

    runner.step("publish")

    assert not api.calls
