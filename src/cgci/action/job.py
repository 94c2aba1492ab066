"""The folder through which the steps of one use of the action talk to each other."""

import shutil
import stat
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from cgci.action import artefacts
from cgci.action.inputs import Inputs, Label
from cgci.errors import CgciError
from cgci.model.result import Result
from cgci.pipeline.output import LOGS, PROFILES, read_result, write_output


class Plan(BaseModel):
    """What the fetch step found."""

    base: str
    head: str
    config: str | None  # relative to the repository
    rust: bool
    saves_cache: bool = False
    line_shifts: dict[str, list[tuple[int, int]]] = {}

    def line_in_diff(self, file: str, line: int) -> int:
        """The test merge is measured, but the pull request's diff is numbered by its own head."""
        return line + sum(shift for start, shift in self.line_shifts.get(file, ()) if line >= start)


@dataclass(frozen=True)
class Job:
    folder: Path

    @property
    def shared(self) -> Path:
        """What the container is given. Once a build has run, nothing in it is trusted."""
        return self.folder / "shared"

    @property
    def repository(self) -> Path:
        return self.shared / "repository"

    @property
    def description(self) -> Path:
        return self.shared / "description.md"

    @property
    def output(self) -> Path:
        """The artefact. It is a mount of its own, so a build cannot swap it for a link."""
        return self.folder / "output"

    @property
    def cache(self) -> Path:
        """The measure step's XDG_CACHE_HOME. It too is a mount of its own."""
        return self.folder / "cache"

    @property
    def image_log(self) -> Path:
        """What the image step printed, in the background."""
        return self.folder / "image.log"

    @property
    def shards(self) -> Path:
        """The other jobs' artefacts, in a job that merges."""
        return self.folder / "shards"

    @property
    def has_plan(self) -> bool:
        return self._file(Plan).exists()

    def save(self, record: Inputs | Plan) -> None:
        self._file(type(record)).write_text(record.model_dump_json(exclude_defaults=True), encoding="utf-8")

    def inputs(self) -> Inputs:
        """If they were not valid, nobody knows which comment is ours, or whether one is wanted."""
        file = self._file(Inputs)
        return Inputs.model_validate_json(file.read_bytes()) if file.exists() else Inputs(comment=False)

    def plan(self) -> Plan:
        return Plan.model_validate_json(self._file(Plan).read_bytes())

    def result(self) -> Result:
        return read_result(self.output)

    def record_failure(self, error: CgciError) -> None:
        """Keep the logs and profiles, and replace every report."""
        self.output.mkdir(exist_ok=True)
        disarm(self.output)
        for entry in self.output.iterdir():
            if entry.is_dir() and entry.name not in (LOGS, PROFILES):
                shutil.rmtree(entry)
        write_output(Result.stopped_by(error, self.inputs().shard), self.output)

    def label_output(self) -> None:
        """Call it once the output is disarmed."""
        file = self.output / artefacts.LABEL
        if file.is_dir():
            shutil.rmtree(file)
        label = self.inputs().model_dump_json(include=set(Label.model_fields), exclude_defaults=True)
        file.write_text(label, encoding="utf-8")

    def _file(self, kind: type[BaseModel]) -> Path:
        return self.folder / f"{kind.__name__.lower()}.json"


def disarm(folder: Path) -> int:
    """Leave only plain, readable files, and give their size. An upload would follow a link."""
    size, pending = 0, [folder]
    while pending:
        path = pending.pop()
        about = path.lstat()
        if stat.S_ISDIR(about.st_mode):
            path.chmod(0o755)
            pending += path.iterdir()
        elif stat.S_ISREG(about.st_mode):
            path.chmod(0o644)
            size += about.st_size
        else:
            path.unlink()
    return size
