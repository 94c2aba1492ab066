import shutil
from base64 import b64encode

import pytest
from action.hosting import API, TOKEN, Hosted, git, pull_request

from cgci.git.repository import Repository
from cgci.git.server import Server
from cgci.git.trees import check_out


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def push(runner, head):
    runner.check_out(head)
    runner.start("push", head)


def offline_tree(runner, commit):
    shutil.rmtree(runner.folder / "server", ignore_errors=True)
    return check_out(Repository(runner.job.repository), commit, runner.folder / commit).root


def test_a_shallow_checkout_gains_history_and_tags_but_no_old_files(runner, origin):
    old = origin.commit("src/a", "old")
    origin.git("tag", "--annotate", "--message=Release", "v1")
    base, head = origin.commit("src/a", "base"), origin.commit("src/a", "head")
    push(runner, head)
    before = contents(runner.workspace)

    runner.fetch()

    assert contents(runner.workspace) == before
    assert (offline_tree(runner, base) / "src/a").read_text() == "base"
    assert git(offline_tree(runner, head), "describe").startswith("v1-2-g")
    assert Repository(runner.job.repository).try_git("cat-file", "-e", f"{old}:src/a") is None
    staged = b"".join(contents(runner.job.root).values())
    assert TOKEN.encode() not in staged
    assert b64encode(f"x-access-token:{TOKEN}".encode()) not in staged


def test_a_sparse_partial_checkout_is_completed(runner, origin):
    base, head = origin.commit("src/a", "base"), origin.commit("src/a", "head")
    git(
        runner.workspace,
        "clone",
        "-q",
        "--sparse",
        "--depth=1",
        "--filter=blob:none",
        origin.root.as_uri(),
        ".",
    )
    runner.start("push", head)

    assert runner.fetch() == (base, head)
    assert (offline_tree(runner, head) / "src/a").read_text() == "head"


def test_both_sides_have_their_nested_submodules(runner, origin):
    outer, inner = Hosted(origin.root.parent / "outer"), Hosted(origin.root.parent / "inner")
    base, head = (
        origin.pin("third/outer", "../outer", outer.pin("inner", "../inner", inner.commit("version", text)))
        for text in ("one", "two")
    )
    push(runner, head)

    runner.fetch()

    assert (offline_tree(runner, base) / "lib/lib/version").read_text() == "one"
    assert (offline_tree(runner, head) / "lib/lib/version").read_text() == "two"


def test_both_sides_have_their_large_files(runner, origin):
    origin.git("lfs", "install", "--local")
    origin.commit(".gitattributes", "*.big filter=lfs -text\n")
    base, head = origin.commit("data.big", "one"), origin.commit("data.big", "two")
    runner.start("push", head)

    runner.fetch()

    assert (offline_tree(runner, base) / "data.big").read_text() == "one"
    assert (offline_tree(runner, head) / "data.big").read_text() == "two"


def test_a_lost_large_file_of_base_only_warns_and_leaves_no_log_of_the_token(runner, origin):
    origin.git("lfs", "install", "--local")
    origin.commit(".gitattributes", "*.big filter=lfs -text\n")
    origin.commit("data.big", "one")
    shutil.rmtree(origin.root / ".git/lfs/objects")
    runner.start("push", origin.commit("data.big", "two"))

    done = runner.step("fetch")

    assert done.exit_code == 0
    assert "::warning title=cgci::Could not fetch the LFS files" in done.output
    assert b"Authorization" not in b"".join(contents(runner.job.root).values())


@pytest.mark.parametrize(
    ("name", "url", "problem"),
    [
        ("../../out", "../r", "is not safe"),
        ("lib", "../none", "Could not fetch"),
        ("lib", "ext::true", "not allowed"),
    ],
)
def test_a_bad_submodule_fails_with_a_result_to_upload(runner, origin, name, url, problem):
    runner.start("push", origin.pin(name, url, origin.commit("a")))

    done = runner.step("fetch")

    assert done.exit_code == 1
    assert problem in done.output
    assert runner.job.result().verdict == "failed"
    assert runner.outputs()["upload"] == "true"


@pytest.mark.parametrize(
    ("url", "located"),
    [
        ("../lib.git", "https://ghe.example:8443/o/lib.git"),
        ("../../other/lib", "https://ghe.example:8443/other/lib"),
        ("git@ghe.example:o/lib.git", "https://ghe.example:8443/o/lib.git"),
        ("ssh://git@other.example:2222/o/lib", "https://other.example/o/lib"),
        ("https://user@other.example/lib", "https://user@other.example/lib"),
    ],
)
def test_submodule_addresses_become_https(url, located):
    assert Server("https://ghe.example:8443", TOKEN).locate(url, "https://ghe.example:8443/o/r") == located


@pytest.mark.parametrize(("host", "sent"), [("ghe.example", True), ("ghe.example.other.example", False)])
def test_git_gives_the_token_to_the_server_only(origin, host, sent):
    online = Repository(
        origin.root, Server("https://ghe.example", TOKEN).environment("https://ghe.example/o/r")
    )

    assert bool(online.try_git("config", "--get-urlmatch", "http.extraheader", f"https://{host}/o/r")) == sent


def test_the_configuration_is_staged_at_its_own_path(runner, origin):
    origin.commit("Cargo.toml")
    push(runner, origin.commit("ci/perf.toml", "build = 'make'"))

    runner.fetch(config="./ci/perf.toml")

    assert runner.job.fetch_outcome().config == "ci/perf.toml"
    assert runner.job.fetch_outcome().rust
    assert (runner.job.repository / "ci/perf.toml").read_text() == "build = 'make'"


@pytest.mark.parametrize(
    ("link", "target", "config"),
    [
        ("cgci.toml", ".git/config", ""),
        ("cgci.toml", "../event.json", ""),
        ("ci", ".git", "ci/config"),
        ("unused", "a", ".git/config"),
        ("unused", "a", "../event.json"),
    ],
)
def test_a_configuration_that_leads_to_a_credential_is_refused(runner, origin, link, target, config):
    push(runner, origin.commit("a"))
    (runner.workspace / link).symlink_to(target)

    assert runner.step("fetch", config=config).exit_code == 2
    assert "behind a link, in .git, or outside" in runner.job.result().error


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run"])
def test_privileged_events_are_refused_before_anything_is_fetched(runner, origin, event):
    runner.start(event, origin.commit("a"))

    assert runner.step("fetch").exit_code == 2
    assert event in runner.job.result().error
    assert not runner.job.repository.exists()


@pytest.mark.parametrize(
    ("event", "readable", "description"),
    [("pull_request", True, "edited"), ("pull_request", False, "original"), ("merge_group", True, "edited")],
)
def test_the_description_is_fresh_if_the_token_may_read_it(runner, origin, api, event, readable, description):
    base, head = origin.commit("a"), origin.commit("b")
    payloads = {
        "pull_request": pull_request(base, head, "original"),
        "merge_group": {
            "base_sha": base,
            "head_sha": head,
            "head_ref": f"gh-readonly-queue/main/pr-7-{base}",
        },
    }
    if readable:
        api.replace("GET", f"{API}/repos/o/r/pulls/7", json=pull_request(base, head, "edited"))
    runner.start(event, head, **{event: payloads[event]})

    runner.fetch()

    assert runner.job.description.read_text() == description
