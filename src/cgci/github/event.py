"""Read the workflow run, and the event that started it. Fields have the names that GitHub gives them."""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, ValidationError

from cgci.errors import UsageError

Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]  # This allows SHA-1 and SHA-256.


class User(BaseModel):
    """Describes an account: a person, an organisation or a bot."""

    login: str
    type: str = "User"


class GitHubRepository(BaseModel):
    """Describes a repository on the server."""

    id: int | None = None
    owner: User | None = None
    default_branch: str | None = None


class PullRequestBranch(BaseModel):
    """Describes a pull request's base or head."""

    ref: str
    sha: Sha
    repo: GitHubRepository | None = None  # A fork can be deleted.


class PullRequest(BaseModel):
    """Describes a pull request, as both an event and the API give it."""

    number: int
    title: str = ""
    body: str | None = None
    merge_commit_sha: str | None = None
    base: PullRequestBranch
    head: PullRequestBranch


class MergeGroup(BaseModel):
    """Describes the commits that a merge queue wants checked."""

    base_sha: Sha
    head_sha: Sha
    head_ref: str


class TriggeringRun(BaseModel):
    """Describes the run whose end started this one, in a `workflow_run` event."""

    id: int
    event: str
    display_title: str = ""
    run_started_at: datetime  # This is the start of its latest attempt.
    head_sha: Sha
    head_branch: str | None = None
    head_repository: GitHubRepository | None = None


class EventPayload(BaseModel):
    """Holds the parts of an event that cgci uses. Which of them are set depends on the kind of event."""

    pull_request: PullRequest | None = None
    merge_group: MergeGroup | None = None
    workflow_run: TriggeringRun | None = None
    ref: str | None = None
    before: Sha | None = None
    repository: GitHubRepository = GitHubRepository()

    @property
    def pull_number(self) -> int | None:
        """Return the pull request's number, if any. A merge queue gives it only in its branch's name."""
        if self.merge_group and (match := re.search(r"/pr-(\d+)-[0-9a-f]+$", self.merge_group.head_ref)):
            return int(match[1])
        return self.pull_request.number if self.pull_request else None


class CurrentRun(BaseModel):
    """Describes the workflow run that this process is a step of."""

    id: int = Field(alias="GITHUB_RUN_ID")
    event: str = Field(alias="GITHUB_EVENT_NAME")
    sha: Sha = Field(alias="GITHUB_SHA")
    ref: str = Field(default="", alias="GITHUB_REF")
    repository: str = Field(alias="GITHUB_REPOSITORY")
    server_url: str = Field(alias="GITHUB_SERVER_URL")
    api_url: str = Field(alias="GITHUB_API_URL")
    workspace: Path = Field(alias="GITHUB_WORKSPACE")
    payload: EventPayload

    @classmethod
    def from_environment(cls, env: Mapping[str, str]) -> Self:
        """Read the runner's variables, and the payload file that one of them names."""
        remedy = "This command is a step of the action. Elsewhere, use `cgci compare`."
        try:
            payload = EventPayload.model_validate_json(Path(env["GITHUB_EVENT_PATH"]).read_bytes())
            return cls.model_validate({**env, "payload": payload})
        except (KeyError, OSError):
            raise UsageError("GITHUB_EVENT_PATH does not name an event payload.", remedy) from None
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the payload"
            raise UsageError(f"Cannot read the workflow run: {place}: {first['msg']}.", remedy) from None

    @property
    def repository_url(self) -> str:
        """Return the repository's address, which serves both browsers and git."""
        return f"{self.server_url.rstrip('/')}/{self.repository}"

    @property
    def is_push_to_default_branch(self) -> bool:
        """Return whether a push started this run, and went to the repository's default branch."""
        default_ref = f"refs/heads/{self.payload.repository.default_branch}"
        return self.event == "push" and self.payload.ref == default_ref

    @property
    def is_privileged(self) -> bool:
        """Return whether the event is one that a stranger can start, yet has secrets and a write token."""
        return self.event in ("pull_request_target", "workflow_run")

    def artefact_url(self, run_id: int, artefact_id: int) -> str:
        """Return the address at which a browser downloads an artefact of any run in this repository."""
        return f"{self.repository_url}/actions/runs/{run_id}/artifacts/{artefact_id}"
