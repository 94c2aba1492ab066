"""A fork's comment. `make e2e` runs these again, and checks the stand-in against GitHub's description."""

import json
import re
import struct
import tracemalloc
import zipfile

import cmarkgfm
import pytest
from action.hosting import TOKEN, pull_request
from action.standin import FIRST_RUN, FORK, LATER, STARTED, StandIn, finished_run, serving, zipped
from cmarkgfm.cmark import Options

from cgci.action import forks
from cgci.action.inputs import ActionInputs
from cgci.github import artefacts
from cgci.github.comment import CommentMarker

BASE, HEAD, MERGE, OTHER = (digit * 40 for digit in "abcd")
SERVER = "https://github.example"
CAUSE = {"function": "parse", "file": "a.c", "line": 3, "delta": 1000}


@pytest.fixture(autouse=True)
def api():
    with serving(StandIn()) as github:
        github.open_pull(7, HEAD, merge_commit_sha=MERGE)
        yield github


@pytest.fixture
def deliver(runner, api):
    def step(**changes):
        runner.start("workflow_run", BASE, workflow_run=finished_run(HEAD, **changes))
        runner.env |= {"GITHUB_API_URL": api.url, "GITHUB_SERVER_URL": SERVER, "GITHUB_RUN_ID": "99"}
        return runner.step("comment")

    return step


def result(head=MERGE, name="parse", **fields):
    benchmark = {"name": name, "verdict": "regression", "base": {"Ir": 1000}, "head": {"Ir": 2000}}
    benchmarks = [{**benchmark, "causes": [CAUSE], **fields}]
    return json.dumps({"base": {"commit": BASE}, "head": {"commit": head}, "benchmarks": benchmarks})


def artefact(text=None, method=zipfile.ZIP_DEFLATED, **label):
    files = {"action.json": json.dumps(label), "comment.md": "planted", "result.json": text or result()}
    return zipped(files, method)


def markers(api):
    return [CommentMarker.parse(comment["body"]) for comment in api.comments]


def test_the_comment_is_rendered_afresh_and_the_token_stays_with_the_api(api, deliver):
    api.upload("cgci", artefact())

    assert deliver().exit_code == 0

    [comment] = api.thread(7)
    assert markers(api) == [CommentMarker("", FIRST_RUN, HEAD)]
    assert "🔴" in comment["body"] and "planted" not in comment["body"]
    assert f"{SERVER}/o/r/actions/runs/{FIRST_RUN}/artifacts/1" in comment["body"]
    assert f"{SERVER}/o/r/blob/{MERGE}/a.c#L3" in comment["body"]
    assert {call.authorization for call in api.calls} == {f"Bearer {TOKEN}"}
    assert [call.authorization for call in api.downloads] == [None]


def test_both_workflows_write_the_same_comment(runner, api, deliver):
    runner.start("pull_request", MERGE, pull_request=pull_request(BASE, HEAD))
    runner.env |= {"GITHUB_API_URL": api.url, "GITHUB_SERVER_URL": SERVER, "GITHUB_RUN_ID": str(FIRST_RUN)}
    runner.job.save_inputs(ActionInputs(name="g++/12"))
    runner.job.output.mkdir()
    (runner.job.output / "result.json").write_text(result())
    runner.job.label_output()
    runner.step("publish", artefact_url=f"{SERVER}/o/r/actions/runs/{FIRST_RUN}/artifacts/1")
    direct = api.comments[0]["body"]
    api.upload("cgci-g++_12", zipped({file.name: file.read_bytes() for file in runner.job.output.iterdir()}))
    api.calls.clear()

    assert deliver().exit_code == 0
    assert {call.method for call in api.calls} == {"GET"} and not api.downloads

    assert deliver(run_started_at=LATER.replace("10:", "11:")).exit_code == 0  # a re-run that could not write
    assert api.calls[-1].method == "PATCH"
    assert [comment["body"] for comment in api.comments] == [direct]


@pytest.mark.parametrize(("other_run", "is_replaced"), [(FIRST_RUN - 1, True), (FIRST_RUN + 1, False)])
def test_comments_are_ordered_by_the_first_run(api, deliver, other_run, is_replaced):
    api.add_comment(7, f"{CommentMarker('', other_run, OTHER)}\nold", STARTED)
    api.upload("cgci", artefact())

    assert deliver().exit_code == 0
    assert ["🔴" in comment["body"] for comment in api.comments] == [is_replaced]


def test_each_job_that_wants_a_comment_gets_one_from_its_latest_attempt(api, deliver):
    api.upload("cgci-gcc", artefact(result(name="first_attempt"), name="gcc"))
    api.upload("cgci-clang.shard-1-of-2", artefact(name="clang"))
    api.upload("cgci-clang", artefact(name="clang"))
    api.upload("cgci-quiet", artefact(name="quiet", comment=False))
    api.upload("cgci-notes", zipped({"notes.txt": "another step's"}))
    api.upload("coverage", b"")
    api.upload("cgci-gcc", artefact(name="gcc"))

    assert deliver().exit_code == 0
    assert sorted(marker.name for marker in markers(api)) == ["clang", "gcc"]
    assert "first_attempt" not in str(api.comments)


@pytest.mark.parametrize(
    "run",
    [
        {"head_sha": OTHER},
        {"head_branch": "other"},
        {"head_repository": FORK | {"id": 23}},
        {"head_repository": None},
        {"event": "push"},
    ],
)
def test_a_run_that_is_not_for_a_pull_requests_present_head_gets_no_comment(api, deliver, run):
    api.upload("cgci", artefact())

    assert deliver(**run).exit_code == 0
    assert not api.comments and not api.downloads


def test_a_branch_with_two_pull_requests_needs_the_title_to_tell_them_apart(api, deliver):
    api.open_pull(8, HEAD, title="Backport")
    api.upload("cgci", artefact())

    assert "different titles" in deliver(display_title="Renamed").output
    assert not api.comments
    assert deliver(display_title="Backport").exit_code == 0
    assert api.thread(8) == api.comments != []


def test_a_forged_result_chooses_no_pull_request_link_or_mention(api, deliver):
    bait = "` ``[x](https://evil.example) <a href=//evil.example>x</a> www.evil.example @admin #8\n```\n![](//evil.example)"
    cause = {**CAUSE, "function": bait, "reason": bait, "remedy": bait, "through": bait}
    causes = [
        {**cause, "file": file}
        for file in ("x/../../../../evil/r", "a.c)[x](//evil.example", "//evil.example")
    ]
    forged = json.loads(result(OTHER, bait, causes=causes, notes=[bait]))
    forged["benchmarks"].append({"name": bait, "verdict": "failed", "error": bait, "log": bait})
    name = "[x](www.evil.example)"
    api.open_pull(8, OTHER, {"id": 1, "owner": {"login": "o"}})
    api.upload(
        f"cgci-{name}", artefact(json.dumps(forged | {"number": 8, "notes": [bait]}), name=name, number=8)
    )

    assert deliver().exit_code == 0

    [comment] = api.comments
    assert api.thread(7) == [comment]
    html = cmarkgfm.github_flavored_markdown_to_html(comment["body"], options=Options.CMARK_OPT_UNSAFE)
    outside_code = re.sub(r"<code.*?</code>|<!--.*?-->", "", html, flags=re.DOTALL)
    links = re.findall(r'(?:href|src)="([^"]*)"', outside_code)
    allowed = (f"{SERVER}/o/r/blob/{HEAD}/a.c%29", f"{SERVER}/o/r/actions/runs/{FIRST_RUN}/")
    assert links and all(link.startswith(allowed) for link in links)
    assert not re.search("evil|@admin|#8", re.sub(r'href="[^"]*"', "", outside_code))
    assert OTHER[:7] not in comment["body"]


def understated(data):
    """The same zip, whose directory says that its last file is small."""
    size = data.rindex(b"PK\x01\x02") + 24
    return data[:size] + struct.pack("<I", 100) + data[size + 4 :]


@pytest.mark.parametrize(
    ("make", "fields", "said"),
    [
        (lambda: b"not a zip", {}, "not a sound zip"),
        (lambda: artefact()[40:], {}, "not a sound zip"),
        (lambda: zipped({"action.json": "{}"}), {}, "has no result.json"),
        (lambda: artefact("{"), {}, "not a cgci result"),
        (lambda: artefact("[" * 10**5), {}, "not a cgci result"),
        (lambda: artefact(result("../../evil")), {}, "not a cgci result"),
        (lambda: artefact(name="`@admin"), {}, "action.json is not valid"),
        (lambda: artefact(name="good"), {}, "another job's"),
        (lambda: artefact(name="x" * 5000), {}, "action.json is over"),
        (lambda: artefact(b" " * 2**25), {}, "result.json is over"),
        (lambda: understated(artefact(b" " * 2**25)), {}, "not a sound zip"),
        (lambda: artefact(method=zipfile.ZIP_BZIP2), {}, "not compressed with deflate"),
        (lambda: zipped(dict.fromkeys(map(str, range(101)), "")), {}, "over 100 files"),
        (lambda: b"", {"size_in_bytes": 2**40}, "is over 1 MiB"),
        (lambda: bytes(2**20 + 1), {"size_in_bytes": 1}, "sent over 1 MiB"),
        (artefact, {"expired": True}, "has expired"),
    ],
)
def test_a_bad_artefact_is_refused_in_little_memory_and_the_rest_go_out(
    api, deliver, monkeypatch, make, fields, said
):
    monkeypatch.setattr(artefacts, "MAX_ZIP_BYTES", 2**20)
    monkeypatch.setattr(artefacts, "MAX_ZIP_ENTRIES", 100)
    monkeypatch.setattr(forks, "LARGEST_RESULT", 2**20)
    api.upload("cgci", make(), **fields)
    api.upload("cgci-good", artefact(name="good"))

    tracemalloc.start()
    done = deliver()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert done.exit_code == 1
    assert "The artefact `cgci` was refused" in done.output and said in done.output
    assert [marker.name for marker in markers(api)] == ["good"]
    assert peak < 2**24


def test_a_failed_download_does_not_show_its_signed_address(api, deliver):
    api.upload("cgci", artefact())
    api.zips.clear()

    done = deliver()

    assert done.exit_code == 1
    assert "404" in done.output and "signature" not in done.output


def test_a_run_cannot_flood_the_pull_request(api, deliver):
    for number in range(forks.MAX_COMMENTS + 1):
        api.upload(f"cgci-{number}", artefact(name=str(number)))

    assert deliver().exit_code == 1
    assert not api.comments


def test_a_run_without_an_artefact_is_a_warning(api, deliver):
    done = deliver()

    assert done.exit_code == 0
    assert "::warning" in done.output and "left no artefact" in done.output


@pytest.mark.parametrize("forbidden", ["/actions/", "POST"])
def test_a_missing_permission_fails_the_job(api, deliver, forbidden):
    api.upload("cgci", artefact())
    api.forbidden = forbidden

    done = deliver()

    assert done.exit_code == 1
    assert "`actions: read` and `pull-requests: write`" in done.output


def test_another_event_is_refused(runner):
    runner.start("pull_request", HEAD, pull_request=pull_request(BASE, HEAD))

    done = runner.step("comment")

    assert done.exit_code == 2
    assert "`on: workflow_run`" in done.output
