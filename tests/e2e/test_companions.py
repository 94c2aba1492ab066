"""History, shards and forks: what takes more than one job or run."""

from action.standin import FIRST_RUN, StandIn, finished_run, serving, zipped
from e2e.workflow import QUICK, job, run_jobs, run_workflow, use


def sharded(shards: list[str], inputs: dict[str, str], **merging: str) -> dict:
    return {
        "shard": job(use({**inputs, "shard": "${{ matrix.shard }}"}))
        | {"strategy": {"fail-fast": False, "max-parallel": 1, "matrix": {"shard": shards}}},
        "merge": job(use(merging, "/merge"), checks_out=False)
        | {"needs": "shard", "if": "${{ !cancelled() }}"},
    }


def records(project) -> int:
    project.git("fetch", "--quiet", "origin", "cgci-history")
    return int(project.git("rev-list", "--count", "FETCH_HEAD"))


def test_history_is_recorded_by_pushes_and_shown_in_the_comment(example):
    script = {"build": "true", "run": "/bin/sh work"}
    inputs = {**script, "history": "true"}
    example.commit({"work": "true\n"})
    example.commit({"first": ""})
    event = example.push_event()

    refused = run_jobs(example, {"cgci": job(use(inputs))}, event, token=example.forge.read_only_token)

    assert not refused.passed
    assert "`contents: write`" in refused.log

    assert run_jobs(example, {"cgci": job(use(inputs))}, event).passed
    example.commit({"second": ""})
    assert run_jobs(example, sharded(["1/1"], script, history="true"), example.push_event()).passed
    assert records(example) == 2

    example.commit({"work": "true\n" * 200})
    example.open_pull_request()
    assert run_workflow(example, inputs).passed
    assert records(example) == 2
    assert "Trend" in example.comments()[0]["body"]


def test_shards_become_one_comment_and_a_missing_one_fails_by_name(example):
    example.open_pull_request()
    event = example.pull_request_event()

    whole = run_jobs(example, sharded(["1/2", "2/2"], {}), event)

    [comment] = example.comments()
    assert whole.passed
    assert {path.name for path in whole.store.glob("cgci*")} == {
        "cgci",
        "cgci.shard-1-of-2",
        "cgci.shard-2-of-2",
    }
    assert whole.outputs["verdict"] == whole.result()["verdict"] == "regression"
    assert (
        "🔴" in comment["body"]
        and "🟢" in comment["body"]
        and whole.outputs["artifact-url"] in comment["body"]
    )
    assert (whole.store / "cgci/report.html").read_text().count("<option data-name") == len(
        whole.result()["benchmarks"]
    )

    partial = run_jobs(example, sharded(["2/2"], QUICK), event, run_id=2)

    [edited] = example.comments()
    assert not partial.passed
    assert "Shard `1/2` is missing" in edited["body"]


def test_a_second_workflow_writes_the_comment_of_a_forks_shards(example):
    example.open_pull_request()
    event = example.pull_request_event()
    jobs = sharded(["1/1"], {**QUICK, "name": "gcc"}, name="gcc")
    first = run_jobs(example, jobs, event, run_id=FIRST_RUN, token=example.forge.read_only_token)
    assert first.passed and example.comments() == []
    head = example.git("rev-parse", "HEAD")

    # Gitea has neither GitHub's artefacts nor its workflow_run.
    with serving(StandIn()) as github:
        github.open_pull(7, head, merge_commit_sha=event.sha)
        for folder in first.store.glob("cgci*"):
            files = filter(lambda path: path.is_file(), folder.rglob("*"))
            github.upload(
                folder.name, zipped({str(file.relative_to(folder)): file.read_bytes() for file in files})
            )
        finished = event._replace(name="workflow_run", payload={"workflow_run": finished_run(head)})
        jobs = {"comment": job(use({"history": "true"}, "/comment"), checks_out=False)}
        second = run_jobs(example, jobs, finished, run_id=FIRST_RUN + 1, api=github.url)

    [comment] = github.thread(7)
    assert second.passed
    assert comment["body"].startswith(f"<!-- cgci name=gcc run={FIRST_RUN} head={head} -->")
    assert "No change past the limits" in comment["body"]
    assert [download.authorization for download in github.downloads] == [None]
