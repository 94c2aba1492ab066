"""The workflow run, and the event that started it."""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, ValidationError

from cgci.errors import UsageError

Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]


class User(BaseModel):
    login: str
    type: str = "User"


class Project(BaseModel):
    id: int | None = None
    owner: User | None = None
    default_branch: str | None = None


class Branch(BaseModel):
    ref: str
    sha: Sha
    repo: Project | None = None  # a fork can be deleted


class PullRequest(BaseModel):
    number: int
    title: str = ""
    body: str | None = None
    merge_commit_sha: str | None = None
    base: Branch
    head: Branch


class MergeGroup(BaseModel):
    base_sha: Sha
    head_sha: Sha
    head_ref: str


class WorkflowRun(BaseModel):
    """The run whose end started this one."""

    id: int
    event: str
    display_title: str = ""
    run_started_at: datetime  # of its latest attempt
    head_sha: Sha
    head_branch: str | None = None
    head_repository: Project | None = None


class Payload(BaseModel):
    pull_request: PullRequest | None = None
    merge_group: MergeGroup | None = None
    workflow_run: WorkflowRun | None = None
    ref: str | None = None
    before: Sha | None = None
    repository: Project = Project()

    @property
    def pull_number(self) -> int | None:
        if self.merge_group and (queued := re.search(r"/pr-(\d+)-[0-9a-f]+$", self.merge_group.head_ref)):
            return int(queued[1])
        return self.pull_request.number if self.pull_request else None


class Run(BaseModel):
    id: int = Field(alias="GITHUB_RUN_ID")
    event: str = Field(alias="GITHUB_EVENT_NAME")
    sha: Sha = Field(alias="GITHUB_SHA")
    ref: str = Field(default="", alias="GITHUB_REF")
    repository: str = Field(alias="GITHUB_REPOSITORY")
    server_url: str = Field(alias="GITHUB_SERVER_URL")
    api_url: str = Field(alias="GITHUB_API_URL")
    workspace: Path = Field(alias="GITHUB_WORKSPACE")
    payload: Payload

    @classmethod
    def from_environment(cls, env: Mapping[str, str]) -> Self:
        remedy = "This command is a step of the action. Elsewhere, use `cgci compare`."
        try:
            payload = Payload.model_validate_json(Path(env["GITHUB_EVENT_PATH"]).read_bytes())
            return cls.model_validate({**env, "payload": payload})
        except (KeyError, OSError):
            raise UsageError("GITHUB_EVENT_PATH does not name an event payload.", remedy) from None
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the payload"
            raise UsageError(f"Cannot read the workflow run: {place}: {first['msg']}.", remedy) from None

    @property
    def repository_url(self) -> str:
        return f"{self.server_url.rstrip('/')}/{self.repository}"

    @property
    def pushes_to_default_branch(self) -> bool:
        return (
            self.event == "push"
            and self.payload.ref == f"refs/heads/{self.payload.repository.default_branch}"
        )

    def artefact_url(self, run: int, artefact: int) -> str:
        return f"{self.repository_url}/actions/runs/{run}/artifacts/{artefact}"

    @property
    def privileged(self) -> bool:
        """A stranger can start these events, and they run with secrets and a write token."""
        return self.event in ("pull_request_target", "workflow_run")
