import re
import subprocess

from e2e.forge import Project, credential
from e2e.rig import CUSTOM_IMAGE, HERE
from e2e.screenshot import shoot
from e2e.workflow import QUICK, run_workflow


def test_the_comment_is_created_then_edited_in_place(example, request):
    example.open_pull_request()
    first = run_workflow(example, run_id=1)

    [comment] = example.comments()
    if picture := request.config.getoption("--screenshot"):
        shoot(example, comment, picture.absolute())
    assert first.passed
    assert "🔴" in comment["body"] and "🟢" in comment["body"]
    assert first.outputs["artifact-url"] in comment["body"]
    assert first.outputs["comment-url"] == comment["html_url"]
    assert first.outputs["verdict"] == first.result()["verdict"] == "regression"
    assert first.result()["base"]["commit"] == example.git("rev-parse", "origin/main")
    assert first.result()["head"]["commit"] == example.git("rev-parse", "origin/test-merge")
    artefact = {path.name for path in (first.store / "cgci").iterdir()}
    assert artefact >= {"result.json", "comment.md", "summary.csv", "functions.csv", "profiles", "logs"}

    example.git("revert", "--no-edit", "HEAD")
    second = run_workflow(example, run_id=2)

    [edited] = example.comments()
    assert second.passed
    assert second.outputs["verdict"] == "unchanged"
    assert edited["id"] == comment["id"]
    assert "🔴" not in edited["body"]


def test_the_cache_reaches_the_next_job_without_links(example):
    example.open_pull_request()
    build = "cd /cgci/cache; test -e kept && echo found $(cat kept); echo it >kept; ln -sf /etc/passwd link"
    first = run_workflow(example, {**QUICK, "build": build})

    [entry] = example.caches.iterdir()
    assert first.passed and "Saving" in first.log
    assert (entry / "kept").exists() and not (entry / "link").is_symlink()

    (entry / "kept").write_text("the entry")
    second = run_workflow(example, {**QUICK, "build": build})

    assert "found the entry" in second.logs()
    assert "Saving" not in second.log  # its base has an entry already


def test_a_build_cannot_find_the_token(example):
    token, control = example.forge.token, "a-control-that-must-be-found"
    example.commit({"probe.py": (HERE / "probe.py").read_text()})
    example.open_pull_request(body=control)
    secrets = {"token": token, "credential": credential(token), "control": control}
    probe = "python3 probe.py " + " ".join(f"{label}={text[::-1]}" for label, text in secrets.items())
    link = "ln -sf ${{ github.workspace }}/.git/config /cgci/output/link"
    inputs = {**QUICK, "build": f"{probe} && {link}", "pass-env": "CONTROL"}

    outcome = run_workflow(example, inputs, env={"CONTROL": control, "GH_TOKEN": "${{ github.token }}"})

    assert outcome.passed
    found = re.findall(r"probe found (\w+) in (.*)", outcome.logs())
    assert {label for label, _ in found} == {"control"}
    assert {place for _, place in found} >= {
        "the environment",
        "/proc/1/environ",
        "/cgci/shared/description.md",
    }
    assert "probe has CapBnd: 0000000000000000" in outcome.logs()
    assert "probe has NoNewPrivs: 1" in outcome.logs()
    assert not (outcome.store / "cgci/link").exists()


def test_a_build_has_private_submodules_large_files_and_tags(example, tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path / "library"], check=True)
    library = Project(example.forge, tmp_path / "library")
    library.commit({"version": "one\n"})
    library.git("push", "--quiet", "origin", "HEAD:refs/heads/main")
    example.git("tag", "--annotate", "--message=Release", "v1.0")
    example.git("lfs", "install", "--local")
    example.git("submodule", "--quiet", "add", "../library", "library")
    example.git("config", "--file=.gitmodules", "submodule.library.url", f"git@127.0.0.1:{library.name}.git")
    example.git("add", ".gitmodules")
    example.commit({".gitattributes": "*.big filter=lfs -text\n", "data.big": "old\n"})
    library.commit({"version": "two\n"})
    library.git("push", "--quiet", "origin", "HEAD:main")
    example.git("-C", "library", "pull", "--quiet")
    example.git("add", "library")
    example.commit({"data.big": "new\n"})
    example.open_pull_request()

    outcome = run_workflow(
        example, {**QUICK, "build": "echo saw $(cat library/version data.big) $(git describe)"}
    )

    assert outcome.passed
    assert "saw one old v1.0-1-g" in outcome.logs()
    assert "saw two new v1.0-3-g" in outcome.logs()


def test_one_job_uses_a_custom_image_and_then_the_runner(example, tmp_path):
    (tmp_path / "only-on-the-runner").touch()
    example.open_pull_request()
    custom = {**QUICK, "name": "custom", "image": CUSTOM_IMAGE.base, "packages": "jq"}
    runner = {**QUICK, "name": "runner", "container": "false", "packages": "make"}

    outcome = run_workflow(
        example,
        {**custom, "build": f"test -e /etc/custom-base && jq --version && test ! -e {tmp_path}"},
        {**runner, "build": f'test -e {tmp_path}/only-on-the-runner && test -z "$GH_TOKEN$INPUT_TOKEN"'},
        env={"GH_TOKEN": "${{ github.token }}"},
    )

    assert outcome.passed
    assert f"Building the image from {CUSTOM_IMAGE.base}" in outcome.log
    assert outcome.result("cgci-custom")["verdict"] == outcome.result("cgci-runner")["verdict"] == "unchanged"
    assert [comment["body"].split()[2] for comment in example.comments()] == ["name=custom", "name=runner"]


def test_a_read_only_token_leaves_a_summary_and_a_regression_can_fail_the_job(example):
    example.open_pull_request()

    outcome = run_workflow(example, {"fail-on-regression": "true"}, token=example.forge.read_only_token)

    assert not outcome.passed
    assert outcome.outputs["verdict"] == "regression"
    assert example.comments() == []
    assert "There is no comment, because the token may not write one" in outcome.log
    assert "🔴" in outcome.log.partition("Summary - ")[2]


def test_a_failed_build_is_reported_with_workflow_commands_off(example):
    example.open_pull_request()

    outcome = run_workflow(example, {**QUICK, "build": "printf 'no %s found' compiler; false"})

    assert not outcome.passed
    assert outcome.outputs["verdict"] == "failed"
    assert "no compiler found" in example.comments()[0]["body"]
    assert re.search(r"::stop-commands::(\w+)\n.*no compiler found.*::\1::", outcome.log, re.DOTALL)


def test_a_failed_image_build_is_reported(example):
    example.open_pull_request()

    outcome = run_workflow(example, {"packages": "no-such-package"})

    assert not outcome.passed
    assert "no-such-package" in outcome.result()["log"]
    assert "Could not build the image" in example.comments()[0]["body"]


def test_pull_request_target_is_refused(example):
    example.open_pull_request()

    outcome = run_workflow(example, event="pull_request_target")

    assert not outcome.passed
    assert "does not build on `pull_request_target`" in outcome.result()["error"]
    assert outcome.outputs["verdict"] == "failed"
    assert example.comments() == []
