"""Put together the files that `cgci init` offers to write."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cgci.config import FILE_NAME, Config
from cgci.git.repository import Repository
from cgci.scaffold import templates
from cgci.scaffold.detection import detect_benchmarks

_WORKFLOW_PATH = ".github/workflows/cgci.yml"


@dataclass(frozen=True)
class Proposal:
    """Holds the text of each file, by its path from the repository's root, and notes for the user."""

    root: Path
    files: dict[str, str]
    notes: list[str]


def propose(cwd: Path, build_system: str | None, show_progress: Callable[[str], None]) -> Proposal:
    """Return the files to offer for the repository around `cwd`, asking only `build_system` if given."""
    repository = Repository.containing(cwd)
    project, plan = detect_benchmarks(repository, cwd, build_system, show_progress)
    configuration = templates.render_configuration(plan, project.folder)
    # A configuration that cgci would refuse must not be offered.
    Config.parse(configuration.encode(errors="surrogateescape"), f"The draft for {project}")
    files = {FILE_NAME: configuration}
    notes = list(plan.notes)
    if other := _other_cgci_workflow(repository.root):
        notes.append(f"{other} already runs cgci, so no workflow is proposed.")
    else:
        files[_WORKFLOW_PATH] = templates.render_workflow(plan, repository.default_branch())
    return Proposal(repository.root, files, notes)


def _other_cgci_workflow(root: Path) -> Path | None:
    """Return a workflow of another name that already runs cgci. Two would overwrite each other's comment."""
    proposed = root / _WORKFLOW_PATH
    for file in sorted(proposed.parent.glob("*.y*ml")):
        if file != proposed and file.is_file() and b"/cgci@" in file.read_bytes():
            return file.relative_to(root)
    return None
