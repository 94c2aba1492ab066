"""The workflow run, and the event that started it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, ValidationError

from cgci.errors import UsageError

Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]


class Branch(BaseModel):
    ref: str
    sha: Sha


class PullRequest(BaseModel):
    number: int
    body: str | None = None
    base: Branch
    head: Branch


class MergeGroup(BaseModel):
    base_sha: Sha
    head_sha: Sha
    head_ref: str


class Project(BaseModel):
    default_branch: str | None = None


class Payload(BaseModel):
    pull_request: PullRequest | None = None
    merge_group: MergeGroup | None = None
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
    def privileged(self) -> bool:
        """A stranger can start these events, and they run with secrets and a write token."""
        return self.event in ("pull_request_target", "workflow_run")
