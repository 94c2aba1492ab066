import shutil
from pathlib import Path

import pytest
from action.hosting import Hosted

from cgci.action import cache
from cgci.action.job_folder import JobFolder

ON_RUNNER = {"container": "false", "run": "/bin/true", "cache": "always"}


@pytest.fixture(autouse=True)
def pushed(runner, origin):
    origin.commit("a")
    runner.start("push", origin.commit("b"))
    runner.env["GITHUB_REF"] = "refs/heads/main"


def use_again(runner, **inputs) -> dict[str, str]:
    runner.job = JobFolder(runner.job.root.with_name(f"{runner.job.root.name}-again"))
    runner.job.root.mkdir()
    runner.fetch(**inputs)
    return runner.outputs()


def test_jobs_share_a_path_and_have_keys_of_their_own(runner):
    jobs = [{}, {"name": "a"}, {"shard": "1/2"}, {"shard": "2/2"}, {"image": "gcc"}, {"container": "false"}]

    outputs = [use_again(runner, **inputs) for inputs in jobs]

    assert len({output["cache"] for output in outputs}) == 1
    assert len({output["cache-family"] for output in outputs}) == len(jobs)


def test_a_new_base_has_a_new_key_in_the_same_family(runner, origin):
    first = use_again(runner)
    assert use_again(runner)["cache-key"] == first["cache-key"]

    runner.start("push", origin.commit("c"))
    second = use_again(runner)

    assert second["cache-key"] != first["cache-key"]
    assert second["cache-key"].startswith(first["cache-family"])


@pytest.mark.parametrize("private", [{"pass_env": "KEY"}, {"image": "a.example/b"}, {"container": "false"}])
def test_what_may_be_private_is_not_saved_where_a_fork_could_read_it(runner, private):
    def saves(**inputs):
        use_again(runner, **inputs)
        return runner.job.fetch_outcome().saves_cache

    assert saves()
    assert not saves(**private)
    assert saves(**private, cache="always")
    runner.env["GITHUB_REF"] = "refs/pull/7/merge"
    assert saves(**private)


def test_a_submodule_may_be_private(runner, origin):
    library = Hosted(origin.root.with_name("library"))
    runner.start("push", origin.pin("lib", "../library", library.commit("secret.c")))

    assert "a submodule may be private" in runner.step("fetch").output
    assert not runner.job.fetch_outcome().saves_cache


def test_the_cache_can_be_switched_off(runner):
    runner.fetch(cache="false")

    assert "cache" not in runner.outputs()
    assert not runner.job.fetch_outcome().saves_cache


def test_what_was_restored_is_used_and_saved_without_links(runner):
    runner.fetch(**ON_RUNNER, build=f"cd {runner.job.cache} && test -e old && ln -sf {runner.workspace} new")
    depot = Path(runner.outputs()["cache"])
    depot.mkdir()
    (depot / "old").write_text("restored")

    runner.step("measure")

    assert runner.outputs()["save"] == "true"
    assert (depot / "old").exists()
    assert not (depot / "new").is_symlink()
    use_again(runner)
    assert not depot.exists()


def test_a_failed_job_saves_nothing(runner):
    runner.fetch(**ON_RUNNER, build=f"echo half >{runner.job.cache}/entry; false")

    runner.step("measure")

    assert "save" not in runner.outputs()


def test_a_cache_that_became_a_link_or_too_large_is_not_saved(runner, origin, monkeypatch):
    runner.fetch()
    monkeypatch.setenv("GITHUB_OUTPUT", runner.env["GITHUB_OUTPUT"])
    runner.job.cache.mkdir()
    with (runner.job.cache / "sparse").open("w") as file:
        file.truncate(3 << 30)
    cache.request_save(runner.job)
    shutil.rmtree(runner.job.cache)
    runner.job.cache.symlink_to(origin.root)
    cache.request_save(runner.job)

    assert "save" not in runner.outputs()
    assert (origin.root / "a").exists()
