"""The step before measuring. It has the token, and runs none of the project's code."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from cgci.action import cache, revisions
from cgci.action.inputs import Inputs
from cgci.action.job import Job, Plan
from cgci.errors import UsageError
from cgci.git.server import Server
from cgci.git.staging import FetchError, Stage
from cgci.github import runner
from cgci.github.api import Api, ApiError
from cgci.github.event import PullRequest, Run


def fetch(job: Job, run: Run, inputs: Inputs, token: str) -> None:
    job.save(inputs)
    runner.set_outputs({"artefact": inputs.artefact})
    if run.privileged:
        raise UsageError(
            f"cgci does not build on `{run.event}`, which would run a stranger's code beside your secrets.",
            "Use `on: pull_request`.",
        )
    if inputs.shard and inputs.history:
        runner.annotate("warning", "`history` has no effect on a shard. Set it in the job that merges.")
    config = _find_config(run.workspace, inputs.config)
    server = Server(run.server_url, token)
    stage = Stage.create(
        job.repository / ".git", run.repository_url, server, run.workspace / ".git", like=run.sha
    )
    base, head = revisions.choose(run, stage)
    print(f"Comparing base {base} with head {head}.")
    stage.add_files(head)
    try:
        stage.add_files(base)
    except FetchError as error:
        # Head may be the very fix for a submodule that has moved, and can still be measured.
        runner.annotate("warning", str(error))
    stage.open_working_tree(head)

    if config:
        (job.repository / config).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(run.workspace / config, job.repository / config)
    job.description.write_text(_description(run, token), encoding="utf-8")
    rust = bool(stage.local.git("ls-tree", head, "Cargo.toml"))
    saves_cache = cache.announce(job, run, inputs, base)
    plan = Plan(base=base, head=head, config=config, rust=rust, saves_cache=saves_cache)
    if (pull := run.payload.pull_request) and pull.head.sha != head:
        with suppress(FetchError):  # an annotation a few lines off is no reason to stop
            plan.line_shifts = stage.line_shifts(base, head, pull.head.sha)
    job.save(plan)


def _find_config(workspace: Path, named: str) -> str | None:
    """Its path from the workspace. A pull request could make it a link to a credential."""
    path = Path(os.path.relpath(workspace / (named or "cgci.toml"), workspace))
    if {"..", ".git"} & set(path.parts) or any(
        (workspace / p).is_symlink() for p in (path, *path.parents[:-1])
    ):
        raise UsageError(
            f"The configuration {path} is behind a link, in .git, or outside the workspace.",
            "Make it a plain file in the repository.",
        )
    if (workspace / path).is_file():
        return str(path)
    if named:
        raise UsageError(
            f"The configuration {path} is not in the workspace.",
            "Check the `config` input, and that actions/checkout runs before cgci.",
        )
    return None


def _description(run: Run, token: str) -> str:
    """A re-run gets the first run's payload, but should see a line since added to accept a regression."""
    pull = run.payload.pull_request
    if number := run.payload.pull_number:
        api = Api(run.api_url, run.repository, token)
        try:
            pull = api.call("GET", f"{api.repository}/pulls/{number}", PullRequest)
        except ApiError as error:
            runner.annotate("notice", f"Could not read the pull request's current description. {error}")
    return (pull and pull.body) or ""
