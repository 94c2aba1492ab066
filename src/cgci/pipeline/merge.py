"""Join shards into one output folder. A build could write to its shard's folder, so that is only data."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cgci.errors import CgciError, UsageError
from cgci.model.result import Result, Shard, Verdict
from cgci.pipeline import output
from cgci.report.page import Section

_ONE_RUN = "Merge the shards of one run: the same revisions, configuration and N, and each I once."


@dataclass(frozen=True)
class _Part:
    folder: Path
    result: Result  # without a shard only if it has an error
    sections: list[Section]

    def __str__(self) -> str:
        return f"shard {self.result.shard}" if self.result.shard else f"`{self.folder.name}`"


def merge(folders: Sequence[Path], out: Path) -> Result:
    """The output folder is written whatever happens. A missing or failed shard is then raised."""
    _check_apart(folders, out)
    with output.filling(out) as (result, sections):
        parts = sorted(
            map(_read, folders), key=lambda part: part.result.shard.index if part.result.shard else 0
        )
        _check_one_run(parts)
        _join(parts, result)
        for part in parts:
            sections += part.sections
            if shard := part.result.shard:
                for name in (output.LOGS, output.PROFILES):
                    _copy_plain_files(part.folder / name, out / name / f"shard-{shard.index}")
        _check_whole(parts)
    return result


def _check_apart(folders: Sequence[Path], out: Path) -> None:
    out = out.resolve()
    for folder in map(Path.resolve, folders):
        is_wiped = any(folder.is_relative_to(out / name) for name in (output.LOGS, output.PROFILES))
        if is_wiped or out.is_relative_to(folder):
            raise UsageError(
                f"Writing to {out} would overwrite the shard in {folder}.", "Choose another `--out` folder."
            )


def _read(folder: Path) -> _Part:
    try:
        if not folder.is_dir():
            raise CgciError("There is no such folder.", "Check the path, and that its shard ran.")
        result = output.read_result(folder)
    except CgciError as error:
        return _Part(folder, Result.stopped_by(error), [])
    if result.error is not None:
        return _Part(folder, result, [])
    if not result.shard:
        raise UsageError(f"{folder} holds a whole result, not a shard.", "Measure with `--shard I/N`.")
    try:
        _check_share(result, result.shard)
        own = {benchmark.name for benchmark in result.benchmarks}
        return _Part(folder, result, [view for view in output.read_views(folder) if view.name in own])
    except CgciError as error:
        return _Part(folder, Result.stopped_by(error, result.shard), [])


def _check_share(result: Result, shard: Shard) -> None:
    measured = [benchmark.name for benchmark in result.benchmarks if benchmark.verdict != Verdict.REMOVED]
    if not (result.base and result.head and shard.suite) or measured != shard.share(shard.suite):
        raise CgciError(
            "Its result does not have the commits and benchmarks that it should.", "Measure it again."
        )


def _check_one_run(parts: list[_Part]) -> None:
    """A shard that failed early may not know all of these."""
    shards = [(part, part.result.shard) for part in parts if part.result.shard]
    facts: dict[str, list[tuple[_Part, object]]] = {
        "numbers of shards": [(part, shard.count) for part, shard in shards],
        "commits": [(part, (part.result.base, part.result.head)) for part in parts if part.result.head],
        "benchmarks": [(part, shard.suite) for part, shard in shards if shard.suite],
    }
    for fact, values in facts.items():
        for part, value in values:
            if value != values[0][1]:
                raise UsageError(
                    f"Cannot merge {values[0][0]} with {part}: they have different {fact}.", _ONE_RUN
                )
    for name, times in Counter(str(part) for part, _ in shards).items():
        if times > 1:
            raise UsageError(f"Cannot merge {name} twice.", _ONE_RUN)


def _join(parts: list[_Part], whole: Result) -> None:
    places: dict[str, int] = {}
    for result in (part.result for part in parts):
        whole.base, whole.head = whole.base or result.base, whole.head or result.head
        if result.shard and result.error is None:
            places = {name: place for place, name in enumerate(result.shard.suite)}
            whole.notes += [note for note in result.notes if note not in whole.notes]
            whole.benchmarks += (
                b.model_copy(update={"environment": result.environment}) for b in result.benchmarks
            )
    whole.benchmarks.sort(key=lambda benchmark: places.get(benchmark.name, len(places)))
    whole.environment = _combined(
        [part.result.environment for part in parts if part.result.environment and not part.result.is_idle]
    )


def _combined(environments: list[dict[str, str]]) -> dict[str, str]:
    """A fact that differs is listed shard by shard, so that history sees any one of them change."""
    combined = {}
    for fact in dict.fromkeys(fact for environment in environments for fact in environment):
        values = [environment.get(fact, "unknown") for environment in environments]
        combined[fact] = values[0] if len(set(values)) == 1 else " | ".join(values)
    return combined


def _check_whole(parts: list[_Part]) -> None:
    failed: dict[str, list[_Part]] = defaultdict(list)  # a build that fails in every shard is told once
    for part in parts:
        if part.result.error is not None:
            failed[part.result.error].append(part)
    problems = [f"{_listed(sufferers)} failed: {error}" for error, sufferers in failed.items()]
    if present := {shard.index: shard for part in parts if (shard := part.result.shard)}:
        count = next(iter(present.values())).count
        if missing := [f"shard {index}/{count}" for index in range(1, count + 1) if index not in present]:
            verb = "are" if missing[1:] else "is"
            problems.insert(
                0, f"{_listed(missing)} {verb} missing. Run each shard, then merge them all again."
            )
    if problems:
        raise CgciError("\n".join(problems), log=next(filter(None, (part.result.log for part in parts)), ""))


def _listed(things: Sequence[object]) -> str:
    text = ", ".join(map(str, things))
    return text[0].upper() + text[1:]


def _copy_plain_files(source: Path, target: Path) -> None:
    """A link could lead to any file of the machine that merges."""

    def others(folder: str, names: list[str]) -> list[str]:
        paths = (Path(folder, name) for name in names)
        return [path.name for path in paths if path.is_symlink() or not (path.is_file() or path.is_dir())]

    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, ignore=others, copy_function=shutil.copyfile)
