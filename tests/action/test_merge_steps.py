import json
from fnmatch import fnmatch

import pytest
from action.hosting import API, pull_request
from shards.folders import BASE, HEAD, write_shard

from cgci.action import artefact_names
from cgci.action.inputs import ActionInputs

THREAD = f"{API}/repos/o/r/issues/7/comments"


@pytest.fixture(autouse=True)
def started(runner, api):
    runner.start("pull_request", HEAD, pull_request=pull_request(BASE, HEAD))
    api.get(THREAD, json=[])
    api.post(THREAD, status=201, json={"id": 1})


def posted(api):
    return [json.loads(call.request.body)["body"] for call in api.calls if call.request.method == "POST"]


def test_a_pattern_finds_only_the_shards_of_its_name():
    names = ["", "g++ [O2]", "g", "g.shard-1"]
    uploaded = {
        name: ActionInputs.model_validate({"shard": "1/2"} | ({"name": name} if name else {})).artefact_name
        for name in names
    }

    for name in names:
        assert [other for other in names if fnmatch(uploaded[other], artefact_names.shard_pattern(name))] == [
            name
        ]
    assert not any(map(artefact_names.is_for_a_job, uploaded.values()))


@pytest.mark.parametrize(("shard", "url", "status"), [("1/4", "url", 0), ("4/4", "url", 0), ("1/4", "", 1)])
def test_a_shard_writes_no_comment_and_must_be_uploaded(runner, api, shard, url, status):
    runner.job.save_inputs(ActionInputs(shard=shard))
    write_shard(runner.job.output, shard)

    assert runner.step("publish", artefact_url=url).exit_code == status
    assert not api.calls


def test_a_shard_that_fails_before_measuring_says_which_it_is(runner):
    assert runner.step("fetch", shard="2/3", config="absent.toml").exit_code == 2
    assert str(runner.job.result().shard) == "2/3"
    assert runner.outputs() == {"artefact": "cgci.shard-2-of-3", "upload": "true"}


@pytest.mark.parametrize(
    ("arrived", "status", "said"),
    [
        ({"x": "1/2", "y": "2/2"}, 0, "3 benchmarks regressed"),
        ({".": "1/1"}, 0, "3 benchmarks regressed"),
        ({".": "1/2"}, 1, "`2/2` is missing"),
        ({}, 1, "Every shard is missing"),
    ],
)
def test_the_final_job_writes_one_comment(runner, api, arrived, status, said):
    runner.step("prepare", name="gcc")
    for folder, shard in arrived.items():
        write_shard(runner.job.shards / folder, shard, verdict="regression")

    assert runner.step("merge").exit_code == runner.step("publish").exit_code == status

    [body] = posted(api)
    assert body.startswith("<!-- cgci name=gcc ") and said in body
    assert (runner.outputs()["artefact"], runner.outputs()["upload"]) == ("cgci-gcc", "true")
    assert json.loads((runner.job.output / artefact_names.LABEL_FILE).read_text()) == {"name": "gcc"}
