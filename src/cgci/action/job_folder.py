"""The folder through which the steps of one use of the action talk to each other."""

import shutil
import stat
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from cgci.action.artefact_names import LABEL_FILE
from cgci.action.inputs import ActionInputs, ArtefactLabel
from cgci.errors import CgciError
from cgci.model.result import Result
from cgci.pipeline.output import LOGS, PROFILES, read_result, write_output

_INPUTS_FILE = "inputs.json"
_FETCH_OUTCOME_FILE = "plan.json"


class FetchOutcome(BaseModel):
    """Holds what the fetch step found out, for the steps after it."""

    base: str
    head: str
    config: str | None  # This path is relative to the repository.
    rust: bool
    saves_cache: bool = False
    # For each file, these say from which line on, and by how much, the pull request's numbers differ.
    line_shifts: dict[str, list[tuple[int, int]]] = {}

    def line_in_diff(self, file: str, line: int) -> int:
        """Return the number that a line of the measured commit has in the pull request's diff.

        GitHub's test merge is measured, but the diff is numbered by the pull request's own head.
        """
        return line + sum(shift for start, shift in self.line_shifts.get(file, ()) if line >= start)


@dataclass(frozen=True)
class JobFolder:
    """Names the parts of the folder, and reads and writes the files that one step leaves for another."""

    root: Path

    @property
    def shared(self) -> Path:
        """Return the folder that the container is given. Once a build has run, nothing in it is trusted."""
        return self.root / "shared"

    @property
    def repository(self) -> Path:
        """Return the git repository that holds base and head, and no credential."""
        return self.shared / "repository"

    @property
    def description(self) -> Path:
        """Return the file that holds the pull request's description."""
        return self.shared / "description.md"

    @property
    def output(self) -> Path:
        """Return the folder to upload. It is a mount of its own, so a build cannot swap it for a link."""
        return self.root / "output"

    @property
    def cache(self) -> Path:
        """Return the measure step's XDG_CACHE_HOME. Like `output`, it is a mount of its own."""
        return self.root / "cache"

    @property
    def image_log(self) -> Path:
        """Return the file that the image step prints to, since it runs in the background."""
        return self.root / "image.log"

    @property
    def shards(self) -> Path:
        """Return the folder for the other jobs' artefacts, in a job that merges."""
        return self.root / "shards"

    def save_inputs(self, inputs: ActionInputs) -> None:
        """Keep the inputs for the later steps, which action.yml does not give them to."""
        self._save(_INPUTS_FILE, inputs)

    def inputs(self) -> ActionInputs:
        """Return the saved inputs, or the defaults with no comment if they were not valid.

        In that case nobody knows which comment is ours, or whether one is wanted.
        """
        file = self.root / _INPUTS_FILE
        if not file.exists():
            return ActionInputs(comment=False)
        return ActionInputs.model_validate_json(file.read_bytes())

    def save_fetch_outcome(self, outcome: FetchOutcome) -> None:
        """Keep what the fetch step found out for the later steps."""
        self._save(_FETCH_OUTCOME_FILE, outcome)

    @property
    def has_fetch_outcome(self) -> bool:
        """Return whether this job has a fetch step, and that step succeeded."""
        return (self.root / _FETCH_OUTCOME_FILE).exists()

    def fetch_outcome(self) -> FetchOutcome:
        """Return what the fetch step saved."""
        return FetchOutcome.model_validate_json((self.root / _FETCH_OUTCOME_FILE).read_bytes())

    def result(self) -> Result:
        """Read and check the result in the output folder."""
        return read_result(self.output)

    def record_failure(self, error: CgciError) -> None:
        """Replace every report in the output folder with one of `error`. Keep the logs and profiles."""
        self.output.mkdir(exist_ok=True)
        strip_special_files(self.output)
        for entry in self.output.iterdir():
            if entry.is_dir() and entry.name not in (LOGS, PROFILES):
                shutil.rmtree(entry)
        write_output(Result.stopped_by(error, self.inputs().shard), self.output)

    def label_output(self) -> None:
        """Write the artefact's label. The output must hold no links by then: see `strip_special_files`."""
        file = self.output / LABEL_FILE
        if file.is_dir():
            shutil.rmtree(file)
        label = self.inputs().model_dump_json(include=set(ArtefactLabel.model_fields), exclude_defaults=True)
        file.write_text(label, encoding="utf-8")

    def _save(self, name: str, record: BaseModel) -> None:
        (self.root / name).write_text(record.model_dump_json(exclude_defaults=True), encoding="utf-8")


def strip_special_files(folder: Path) -> int:
    """Delete all but plain files and folders, make those readable, and return the files' size in bytes.

    An upload would follow a link that a build had left.
    """
    size = 0
    pending = [folder]
    while pending:
        path = pending.pop()
        status = path.lstat()
        if stat.S_ISDIR(status.st_mode):
            path.chmod(0o755)
            pending += path.iterdir()
        elif stat.S_ISREG(status.st_mode):
            path.chmod(0o644)
            size += status.st_size
        else:
            path.unlink()
    return size
