"""The fetch step, which prepares what is measured. It has the token, and runs none of the project's code."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from cgci.action import cache, revisions
from cgci.action.inputs import ActionInputs
from cgci.action.job_folder import FetchOutcome, JobFolder
from cgci.errors import UsageError
from cgci.git.server import Server
from cgci.git.staging import FetchError, StagingRepository
from cgci.github import pulls, runner
from cgci.github.api import Api, ApiError
from cgci.github.event import CurrentRun
from cgci.model.sides import Sides


def fetch(job: JobFolder, run: CurrentRun, inputs: ActionInputs, token: str) -> None:
    """Put both commits, the configuration and the pull request's description in the job's folder."""
    job.save_inputs(inputs)
    runner.set_outputs({"artefact": inputs.artefact_name})
    if run.is_privileged:
        raise UsageError(
            f"cgci does not build on `{run.event}`, which would run a stranger's code beside your secrets.",
            "Use `on: pull_request`.",
        )
    if inputs.shard and inputs.history:
        runner.annotate("warning", "`history` has no effect on a shard. Set it in the job that merges.")
    config = _find_config(run.workspace, inputs.config)
    server = Server(run.server_url, token)
    stage = StagingRepository.create(
        job.repository / ".git", run.repository_url, server, run.workspace / ".git", example_commit=run.sha
    )
    commits = revisions.choose(run, stage)
    print(f"Comparing base {commits.base} with head {commits.head}.")
    _fetch_files(stage, commits)

    if config:
        (job.repository / config).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(run.workspace / config, job.repository / config)
    job.description.write_text(_current_description(run, token), encoding="utf-8")
    is_rust = bool(stage.local.git("ls-tree", commits.head, "Cargo.toml"))
    has_cache = cache.request_restore(job, inputs, commits.base)
    outcome = FetchOutcome(
        base=commits.base,
        head=commits.head,
        config=config,
        rust=is_rust,
        saves_cache=has_cache and cache.may_save(job, run, inputs),
    )
    pull = run.payload.pull_request
    if pull and pull.head.sha != commits.head:
        with suppress(FetchError):  # An annotation that is a few lines off is no reason to stop.
            outcome.line_shifts = stage.line_shifts(commits.base, commits.head, pull.head.sha)
    job.save_fetch_outcome(outcome)


def _fetch_files(stage: StagingRepository, commits: Sides[str]) -> None:
    """Fetch the files of both commits, and check out head. A failure for base is only a warning."""
    stage.add_files(commits.head)
    try:
        stage.add_files(commits.base)
    except FetchError as error:
        # Head may be the very fix for a submodule that has moved, and can still be measured.
        runner.annotate("warning", str(error))
    stage.open_working_tree(commits.head)


def _find_config(workspace: Path, config_input: str) -> str | None:
    """Return the configuration's path from the workspace, or None if none was named and there is none.

    Only a plain file in the repository will do, since a pull request could make it a link to a credential.
    """
    path = Path(os.path.relpath(workspace / (config_input or "cgci.toml"), workspace))
    path_and_folders = (path, *path.parents[:-1])  # The last parent is the workspace itself.
    if (
        ".." in path.parts
        or ".git" in path.parts
        or any((workspace / part).is_symlink() for part in path_and_folders)
    ):
        raise UsageError(
            f"The configuration {path} is behind a link, in .git, or outside the workspace.",
            "Make it a plain file in the repository.",
        )
    if (workspace / path).is_file():
        return str(path)
    if config_input:
        raise UsageError(
            f"The configuration {path} is not in the workspace.",
            "Check the `config` input, and that actions/checkout runs before cgci.",
        )
    return None


def _current_description(run: CurrentRun, token: str) -> str:
    """Return the pull request's description from the API, or failing that from the event.

    A re-run gets the first run's payload, but should see a line since added to accept a regression.
    """
    pull = run.payload.pull_request
    if number := run.payload.pull_number:
        api = Api(run.api_url, run.repository, token)
        try:
            pull = pulls.get_pull_request(api, number)
        except ApiError as error:
            runner.annotate("notice", f"Could not read the pull request's current description. {error}")
    return pull.body if pull and pull.body else ""
