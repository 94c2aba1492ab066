"""The kinds of value that the keys of cgci.toml take."""

import difflib
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def inside_the_tree(path: str) -> str:
    """Return the path, or raise ValueError if it leads out of the repository."""
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise ValueError(f"{path!r} leaves the repository; give a path from its root")
    return path


def refuse_unknown(kind: str, given: Any, known: Sequence[str]) -> Any:
    """Return the table, or raise ValueError with a suggestion if it has a key that is not known."""
    if not isinstance(given, dict):
        return given  # Pydantic reports the wrong type.
    for name in given:
        if name not in known:
            spellings = {option.lower(): option for option in known}
            nearest = difflib.get_close_matches(name.lower(), spellings, n=1)
            hint = f"did you mean {spellings[nearest[0]]!r}?" if nearest else f"use one of {', '.join(known)}"
            raise ValueError(f"unknown {kind} {name!r}; {hint}")
    return given


Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
TreePath = Annotated[Text, AfterValidator(inside_the_tree)]
Seconds = Annotated[float, Field(gt=0, le=1e6)]
VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
VariableValue = Annotated[
    str, Field(pattern=r"^[^\x00]*$"), BeforeValidator(lambda v: str(v) if type(v) is int else v)
]


class ConfigTable(BaseModel):
    """A table of cgci.toml. Its keys are spelt with hyphens, and an unknown one is an error."""

    model_config = ConfigDict(strict=True, frozen=True, alias_generator=lambda name: name.replace("_", "-"))

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        return refuse_unknown("key", given, [field.alias or "" for field in cls.model_fields.values()])
