"""The files that `cgci init` offers to write."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cgci.config import FILE_NAME, Config
from cgci.git.repository import Repository
from cgci.scaffold import drafts
from cgci.scaffold.survey import survey

_WORKFLOW = ".github/workflows/cgci.yml"


@dataclass(frozen=True)
class Proposal:
    root: Path
    files: dict[str, str]  # by their paths from the root
    notes: list[str]


def propose(here: Path, only: str | None, tell: Callable[[str], None]) -> Proposal:
    repository = Repository.around(here)
    project, plan = survey(repository, here, only, tell)
    configuration = drafts.configuration(plan, project.folder)
    Config.parse(configuration.encode(errors="surrogateescape"), f"The draft for {project}")
    files, notes = {FILE_NAME: configuration}, list(plan.notes)
    if other := _other_workflow(repository.root):
        notes.append(f"{other} already runs cgci, so no workflow is proposed.")
    else:
        files[_WORKFLOW] = drafts.workflow(plan, repository.default_branch())
    return Proposal(repository.root, files, notes)


def _other_workflow(root: Path) -> Path | None:
    """Two would overwrite each other's comment."""
    others = (file for file in sorted((root / _WORKFLOW).parent.glob("*.y*ml")) if file != root / _WORKFLOW)
    return next((f.relative_to(root) for f in others if f.is_file() and b"/cgci@" in f.read_bytes()), None)
