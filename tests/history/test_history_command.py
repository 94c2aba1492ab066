"""Test `cgci history`, on real repositories."""

import csv
import io

import pytest
from history.made_up import add_commits, benchmark, publish, result
from projects import Project, config, program

from cgci.git.repository import Repository
from cgci.history import checkout
from cgci.history.comparisons import record_result
from cgci.history.remote import Address


def rows(project, *arguments):
    outcome = project.cgci("history", "show", "--format=csv", *arguments)
    assert outcome.status == 0, outcome.stderr
    return list(csv.DictReader(io.StringIO(outcome.stdout)))


def test_local_records_merge_with_the_remotes_and_leave_the_checkout_alone(project, tmp_path):
    first = project.commit({"bench.c": program("spin(1000);"), "cgci.toml": config()})
    project.commit({"bench.c": "#error half done"})
    slower = project.commit({"bench.c": program("spin(90000);")})
    last = project.commit({})
    url, cache = publish(project), {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    project.write({"bench.c": "edited", "staged": ""})
    project.git("add", "staged")
    index, refs = (project.root / ".git/index").read_bytes(), project.git("for-each-ref")

    local = project.cgci("history", "record", f"{first}..{slower}", first, env=cache)
    assert local.stdout.startswith("Recorded 2 commits") and "half done" in local.stderr
    assert project.git("ls-remote", "origin", "cgci-history") == ""
    record_result(result(slower, last, benchmark(5000, 5000, "bench")), url, {})
    assert [row["commit"] for row in rows(project)] == [first, slower, last]
    changes = [row["delta"] for row in rows(project)[1:]]
    assert [row["delta"] for row in rows(project, "--last=2")] == changes and int(changes[0]) > 89_000

    pushed = project.cgci("history", "record", first, "--push", env=cache)
    assert "1 already there" in pushed.stdout and "Pushed 2 new" in pushed.stdout
    assert "cgci: build" not in pushed.stderr
    assert (project.root / ".git/index").read_bytes() == index
    assert (project.root / "bench.c").read_text() == "edited"
    assert [ref for ref in project.git("for-each-ref").splitlines() if "cgci-history" not in ref] == [refs]

    shallow = Project(tmp_path / "shallow")
    shallow.git("remote", "add", "origin", url)
    shallow.git("pull", "--quiet", "--depth=1", "origin", "main")
    small, large, elsewhere = rows(shallow)
    assert int(large["delta"]) == int(large["Ir"]) - int(small["Ir"]) > 0
    assert elsewhere["delta"] == "0" and "cpu: " in elsewhere["break"]
    assert "<code>spin</code>" in shallow.cgci("history", "show", "--format=html").stdout


def test_a_process_that_gave_up_is_never_stored_as_an_improvement(project):
    toml = config(bench="./bench & ./bench & wait")
    bodies = ("spin(500000);", "_exit(1);", "_exit(2);")
    good, broken, still_broken = (
        project.commit({"bench.c": program(body), "cgci.toml": toml}) for body in bodies
    )
    outcomes = [project.cgci("history", "record", commit) for commit in (good, broken, still_broken)]
    assert outcomes[1].status == 1 and "One of its processes failed" in outcomes[1].stderr
    first, last = rows(project, "--local")
    assert (first["commit"], last["commit"], last["delta"]) == (good, still_broken, "") and last["break"]


def test_show_tells_no_records_from_no_answer(project):
    commits = add_commits(project, 3, "=cmd()")
    url = publish(project)
    assert "Nothing is recorded" in project.cgci("history", "show").stdout
    for index in (1, 2):
        record_result(result(*commits[index - 1 : index + 1], benchmark(10_000, 10_050, "@sum")), url, {})
    assert [(r["benchmark"], r["subject"]) for r in rows(project, "--last=1")] == [("'@sum", "'=cmd()")]
    earlier = project.cgci("history", "show", "HEAD~1")
    assert "+0.50%" in earlier.stdout and "left out 1 recorded commit" in earlier.stderr

    project.git("remote", "set-url", "origin", "../gone.git")
    failed = project.cgci("history", "show")
    assert (failed.status, failed.stdout) == (1, "") and "Could not read" in failed.stderr
    assert rows(project, "--local") == []
    assert project.cgci("history", "record", "--push", "--remote=other").status == 2


def test_the_checkouts_own_credential_is_used(project):
    project.git("remote", "add", "origin", "https://host.invalid/o/r")
    project.git("config", "http.https://host.invalid/.extraheader", "Authorization: Basic abc")
    address = checkout.remote_address(Repository(project.root), None)
    elsewhere = Repository(project.root.parent, address.env)
    assert elsewhere.git("config", "--get-urlmatch", "http.extraheader", address.url).endswith("Basic abc")


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://me:secret@host.invalid/o/r.git", "https://host.invalid/o/r"),
        ("git@host.invalid:o/r.git", "https://host.invalid/o/r"),
        ("ssh://git@host.invalid:2222/o/r", "https://host.invalid/o/r"),
        ("/srv/r.git", None),
    ],
)
def test_links_go_to_the_forge_without_a_credential(url, site):
    assert checkout.website(Address(url)) == site
