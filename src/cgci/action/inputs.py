"""Read the action's inputs, and check them once, before anything is built."""

import re
from collections.abc import Mapping
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from cgci.action import artefact_names
from cgci.errors import UsageError
from cgci.model.result import Shard

_PACKAGE_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]*[a-z0-9+](:[a-z0-9]+)?(=[A-Za-z0-9.+:~-]+)?")
_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# These hold GitHub's own tokens, or name the files through which a step changes the steps after it.
_WITHHELD_VARIABLE = re.compile(
    r"(ACTIONS|INPUT|CGCI)_.*|(GH|GITHUB)_(ENTERPRISE_)?TOKEN|GITHUB_(ENV|OUTPUT|PATH|STATE|STEP_SUMMARY)"
)


class ArtefactLabel(BaseModel):
    """Holds the inputs that go with the artefact, for the workflow that writes a fork's comment."""

    model_config = ConfigDict(frozen=True)

    comment: bool = Field(default=True, description="true or false")
    name: str = Field(
        default="", pattern=r"^[^`\p{C}]{1,64}$", description="up to 64 characters, with no backtick"
    )


class ActionInputs(ArtefactLabel):
    """Holds every input but the token, which is kept apart because these are saved to a file.

    Each field's `description` completes the sentence "It must be ...".
    """

    build: str = ""
    run: str = ""
    config: str = ""
    threshold: float | None = Field(
        default=None, ge=0, allow_inf_nan=False, description="a percentage, such as 2.5"
    )
    fail_on_regression: bool = Field(default=False, description="true or false")
    image: str = Field(
        default="", pattern=r"^[a-z0-9][A-Za-z0-9._/:@-]*$", description="an image, such as rust:1"
    )
    packages: tuple[str, ...] = Field(default=(), description="names of apt packages, such as zlib1g-dev")
    container: bool = Field(default=True, description="true or false")
    pass_env: tuple[str, ...] = Field(
        default=(), description="names of variables, and none of GitHub's own tokens or command files"
    )
    shard: Shard | None = Field(default=None, description="I/N, such as 2/4, with I from 1 to N")
    history: bool = Field(default=False, description="true or false")
    cache: Literal["true", "false", "always"] = Field(default="true", description="true, false or always")

    @field_validator("shard", mode="before")
    @classmethod
    def _parse_shard(cls, value: object) -> object:
        return Shard.parse(value) if isinstance(value, str) else value

    @field_validator("threshold", mode="before")
    @classmethod
    def _without_percent_sign(cls, value: str | float) -> str:
        return str(value).removesuffix("%")

    @field_validator("packages", mode="before")
    @classmethod
    def _parse_package_names(cls, value: str | list[str]) -> list[str]:
        names = _split_names(value)
        if not all(map(_PACKAGE_NAME.fullmatch, names)):
            raise ValueError
        return names

    @field_validator("pass_env", mode="before")
    @classmethod
    def _parse_variable_names(cls, value: str | list[str]) -> list[str]:
        names = _split_names(value)
        if not all(map(_VARIABLE_NAME.fullmatch, names)) or any(map(_WITHHELD_VARIABLE.fullmatch, names)):
            raise ValueError
        return names

    @classmethod
    def from_environment(cls, env: Mapping[str, str]) -> Self:
        """Read each input from its variable, such as CGCI_PASS_ENV. An empty one takes its default."""
        given = {name: env.get(f"CGCI_{name.upper()}", "").strip() for name in cls.model_fields}
        try:
            inputs = cls.model_validate({name: value for name, value in given.items() if value})
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            # The value is not shown: a mistaken `pass-env: KEY=secret` would end up in the summary.
            raise UsageError(
                f"The input `{name.replace('_', '-')}` is not valid.",
                f"It must be {cls.model_fields[name].description}.",
            ) from None
        if inputs.image and not inputs.container:
            raise UsageError("`image` has no effect with `container: false`.", "Remove one of them.")
        return inputs

    @property
    def artefact_name(self) -> str:
        """Return the name under which this job's output folder is uploaded."""
        if self.shard:
            return artefact_names.for_shard(self.name, self.shard)
        return artefact_names.for_job(self.name)


def _split_names(value: str | list[str]) -> list[str]:
    """Split an input at commas and white space. One that was saved and read back is a list already."""
    return value.replace(",", " ").split() if isinstance(value, str) else value
