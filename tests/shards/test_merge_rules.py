"""Which shards can be merged, and what happens to missing, failed and damaged ones."""

import json
import os

import pytest
from shards.folders import write_shard

from cgci.cli.commands.compare import exit_status
from cgci.errors import CgciError, UsageError
from cgci.model.result import Revision, Shard
from cgci.pipeline.merge import merge
from cgci.pipeline.output import read_result


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def first(tmp_path):
    return write_shard(tmp_path / "one", "1/2")


@pytest.mark.parametrize("count", [1, 3, 7, 9])
def test_every_benchmark_is_in_exactly_one_shard(count):
    shares = [Shard(index=index, count=count).share(range(7)) for index in range(1, count + 1)]

    assert sorted(item for share in shares for item in share) == list(range(7))
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


@pytest.mark.parametrize("text", ["0/2", "3/2", "1/0", "2", "1/2/3", "-1/2", "a/b", "1/257", ""])
def test_a_malformed_shard_is_refused(text):
    with pytest.raises(ValueError, match="write I/N"):
        Shard.parse(text)


@pytest.mark.parametrize(
    ("verdict", "status"), [("new", 0), ("regression", 3), ("failed", 1), ("not-compared", 1)]
)
def test_the_exit_status_is_the_same_as_for_compare(first, out, tmp_path, verdict, status):
    assert exit_status(merge([first, write_shard(tmp_path / "two", "2/2", verdict=verdict)], out)) == status


def test_missing_and_failed_shards_are_named(out, tmp_path):
    failed = [
        write_shard(tmp_path / str(n), f"{n}/5", error="The build failed.", log="no cc") for n in (1, 3)
    ]

    with pytest.raises(CgciError) as raised:
        merge([*failed, write_shard(tmp_path / "2", "2/5")], out)

    result = read_result(out)
    assert raised.value.exit_status == 1
    assert "Shard 4/5, shard 5/5 are missing" in result.error
    assert "Shard 1/5, shard 3/5 failed: The build failed." in result.error
    assert (result.verdict, result.log, len(result.benchmarks)) == ("failed", "no cc", 1)


@pytest.mark.parametrize(
    ("text", "fields", "message"),
    [
        ("2/3", {}, "different numbers of shards"),
        ("2/2", {"head": Revision(commit="c" * 40)}, "different commits"),
        ("2/2", {"base": Revision(commit="c" * 40)}, "different commits"),
        ("2/2", {"suite": ["a", "b"]}, "different benchmarks"),
        ("1/2", {}, "shard 1/2 twice"),
        ("2/2", {"shard": None}, "not a shard"),
    ],
)
def test_shards_of_different_runs_are_refused(first, out, tmp_path, text, fields, message):
    with pytest.raises(UsageError, match=message):
        merge([first, write_shard(tmp_path / "two", text, **fields)], out)
    assert read_result(out).verdict == "failed"


def without_benchmarks(folder):
    result = json.loads((folder / "result.json").read_text())
    (folder / "result.json").write_text(json.dumps(result | {"benchmarks": []}))


def with_markup(folder):
    (folder / "views.json").write_text(json.dumps([{"name": "b", "change": "", "packed": '"><a href=x>'}]))


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "result.json").unlink(),
        lambda folder: (folder / "result.json").write_text("{"),
        lambda folder: os.truncate(folder / "result.json", 2**30),
        lambda folder: (folder / "views.json").symlink_to((folder / "views.json").rename(folder / "other")),
        without_benchmarks,
        with_markup,
    ],
)
def test_a_damaged_shard_fails_by_name(first, out, tmp_path, damage):
    damage(write_shard(tmp_path / "two", "2/2"))

    with pytest.raises(CgciError, match=r"Shard 2/2 (failed|is missing)"):
        merge([first, tmp_path / "two"], out)
    assert "href=x" not in (out / "report.html").read_text()


def test_links_and_special_files_are_not_copied(first, out, tmp_path):
    second = write_shard(tmp_path / "two", "2/2")
    (tmp_path / "private").mkdir()
    (tmp_path / "private/key").touch()
    (first / "logs/build.log").touch()
    (first / "logs/file").symlink_to(tmp_path / "private/key")
    (first / "logs/folder").symlink_to(tmp_path / "private")
    os.mkfifo(first / "logs/pipe")
    (second / "logs").rmdir()
    (second / "logs").symlink_to(tmp_path / "private")

    merge([first, second], out)

    assert [path.name for path in (out / "logs").rglob("*")] == ["shard-1", "build.log"]


def test_a_shard_is_never_overwritten(first):
    with pytest.raises(UsageError, match="another `--out`"):
        merge([first], first)
    assert read_result(first).error is None
