"""Join the output folders of shards into one.

A build could write to its shard's folder, so everything in it is treated as untrusted data.
"""

import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cgci.errors import CgciError, UsageError
from cgci.model.result import Result, Shard, Verdict
from cgci.pipeline import output
from cgci.report.page import Section

_SAME_RUN_REMEDY = "Merge the shards of one run: the same revisions, configuration and N, and each I once."


@dataclass(frozen=True)
class _ShardOutput:
    """Holds what was read from one shard's folder. As a string, it names the shard in a message."""

    folder: Path
    result: Result  # Its `shard` is None only if it has an error.
    sections: list[Section]

    @property
    def index(self) -> int:
        """Return the shard's number, or 0 if that is unknown."""
        return self.result.shard.index if self.result.shard else 0

    def __str__(self) -> str:
        return f"shard {self.result.shard}" if self.result.shard else f"`{self.folder.name}`"


def merge(folders: Sequence[Path], out: Path) -> Result:
    """Merge the shards in `folders` into the output folder `out`, and return the whole result.

    If a shard is missing or failed, the folder is still written, and an error is raised afterwards.
    """
    _check_no_shard_is_overwritten(folders, out)
    with output.writing_result(out) as (result, sections):
        parts = sorted(map(_read_shard, folders), key=lambda part: part.index)
        _check_same_run(parts)
        _join_results(parts, result)
        for part in parts:
            sections += part.sections
            if part.result.shard:
                for name in output.SUBFOLDERS:
                    _copy_plain_files(part.folder / name, out / name / f"shard-{part.index}")
        _check_none_missing_or_failed(parts)
    return result


def _check_no_shard_is_overwritten(folders: Sequence[Path], out: Path) -> None:
    out = out.resolve()
    for folder in map(Path.resolve, folders):
        would_be_deleted = any(folder.is_relative_to(out / name) for name in output.SUBFOLDERS)
        if would_be_deleted or out.is_relative_to(folder):
            raise UsageError(
                f"Writing to {out} would overwrite the shard in {folder}.", "Choose another `--out` folder."
            )


def _read_shard(folder: Path) -> _ShardOutput:
    """Read a shard's folder. One that is absent or damaged is returned as a shard that failed."""
    if not folder.is_dir():
        absent = CgciError("There is no such folder.", "Check the path, and that its shard ran.")
        return _ShardOutput(folder, Result.stopped_by(absent), sections=[])
    try:
        result = output.read_result(folder)
    except CgciError as error:
        return _ShardOutput(folder, Result.stopped_by(error), sections=[])
    if result.error is not None:
        return _ShardOutput(folder, result, sections=[])
    if not result.shard:
        raise UsageError(f"{folder} holds a whole result, not a shard.", "Measure with `--shard I/N`.")
    try:
        _check_measured_its_share(result, result.shard)
        sections = output.read_sections(folder)
    except CgciError as error:
        return _ShardOutput(folder, Result.stopped_by(error, result.shard), sections=[])
    names = {benchmark.name for benchmark in result.benchmarks}
    return _ShardOutput(folder, result, sections=[section for section in sections if section.name in names])


def _check_measured_its_share(result: Result, shard: Shard) -> None:
    """Raise an error unless the result has both commits, and just the benchmarks dealt to its shard."""
    measured = [benchmark.name for benchmark in result.benchmarks if benchmark.verdict != Verdict.REMOVED]
    if not (result.base and result.head and shard.suite) or measured != shard.share(shard.suite):
        raise CgciError(
            "Its result does not have the commits and benchmarks that it should.", "Measure it again."
        )


def _check_same_run(parts: list[_ShardOutput]) -> None:
    """Raise an error unless the parts are different shards of one run.

    A shard that failed early may not know its commits or its suite, so each check takes those that do.
    """
    shards = [(part, part.result.shard) for part in parts if part.result.shard]
    _check_agree("numbers of shards", [(part, shard.count) for part, shard in shards])
    _check_agree(
        "commits", [(part, (part.result.base, part.result.head)) for part in parts if part.result.head]
    )
    _check_agree("benchmarks", [(part, shard.suite) for part, shard in shards if shard.suite])
    for name, occurrences in Counter(str(part) for part, _ in shards).items():
        if occurrences > 1:
            raise UsageError(f"Cannot merge {name} twice.", _SAME_RUN_REMEDY)


def _check_agree(what: str, values: Sequence[tuple[_ShardOutput, object]]) -> None:
    """Raise an error that names the first part whose value differs from the first part's."""
    if not values:
        return
    first_part, first_value = values[0]
    for part, value in values:
        if value != first_value:
            raise UsageError(
                f"Cannot merge {first_part} with {part}: they have different {what}.", _SAME_RUN_REMEDY
            )


def _join_results(parts: list[_ShardOutput], merged: Result) -> None:
    """Fill in `merged` from the parts, with the benchmarks in the suite's order and removed ones last."""
    results = [part.result for part in parts]
    positions: dict[str, int] = {}
    for result in results:
        merged.base = merged.base or result.base
        merged.head = merged.head or result.head
        if result.shard and result.error is None:
            positions = {name: position for position, name in enumerate(result.shard.suite)}
            merged.notes += [note for note in result.notes if note not in merged.notes]
            for benchmark in result.benchmarks:
                merged.benchmarks.append(benchmark.model_copy(update={"environment": result.environment}))
    merged.benchmarks.sort(key=lambda benchmark: positions.get(benchmark.name, len(positions)))
    merged.environment = _join_environments(
        [result.environment for result in results if result.environment and not result.is_idle]
    )


def _join_environments(environments: list[dict[str, str]]) -> dict[str, str]:
    """Return one environment for all the shards.

    A value that differs is listed shard by shard, so that history sees any one of them change.
    """
    joined = {}
    keys = dict.fromkeys(key for environment in environments for key in environment)
    for key in keys:
        values = [environment.get(key, "unknown") for environment in environments]
        joined[key] = values[0] if len(set(values)) == 1 else " | ".join(values)
    return joined


def _check_none_missing_or_failed(parts: list[_ShardOutput]) -> None:
    """Raise one error that names every missing and failed shard, with the first log that there is."""
    problems = []
    if missing := _missing_shards(parts):
        verb = "is" if len(missing) == 1 else "are"
        problems.append(f"{_as_subject(missing)} {verb} missing. Run each shard, then merge them all again.")
    # Shards are grouped by error, so that a build that fails in every shard is reported once.
    names_by_error = defaultdict(list)
    for part in parts:
        if part.result.error is not None:
            names_by_error[part.result.error].append(str(part))
    problems += [f"{_as_subject(names)} failed: {error}" for error, names in names_by_error.items()]
    if problems:
        first_log = next((part.result.log for part in parts if part.result.log), "")
        raise CgciError("\n".join(problems), log=first_log)


def _missing_shards(parts: list[_ShardOutput]) -> list[str]:
    """Return the names of the run's shards that are not among the parts, if any part knows their number."""
    shards = [part.result.shard for part in parts if part.result.shard]
    if not shards:
        return []
    count = shards[0].count
    present = {shard.index for shard in shards}
    return [f"shard {index}/{count}" for index in range(1, count + 1) if index not in present]


def _as_subject(names: list[str]) -> str:
    """Join names with commas and capitalise the first, to begin a sentence."""
    text = ", ".join(names)
    return text[0].upper() + text[1:]


def _copy_plain_files(source: Path, target: Path) -> None:
    """Copy a folder without its links and special files. A link could lead to any file on this machine."""

    def links_and_special_files(folder: str, names: list[str]) -> list[str]:
        paths = (Path(folder, name) for name in names)
        return [path.name for path in paths if path.is_symlink() or not (path.is_file() or path.is_dir())]

    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, ignore=links_and_special_files, copy_function=shutil.copyfile)
