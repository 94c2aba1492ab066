"""The output folder."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from cgci.errors import CgciError, UsageError
from cgci.model.result import Result, Shard
from cgci.report import page
from cgci.report.comparison import csv_files
from cgci.report.comparison.comment import render_comment
from cgci.report.document import Block, Links, Paragraph, Span
from cgci.report.render import markdown, spreadsheet

RESULT = "result.json"
LOGS = "logs"
PROFILES = "profiles"
LARGEST_RESULT = 128 * 2**20  # bytes
IDLE: list[Block] = [Paragraph([Span("No benchmark was left for this shard.")])]

_COMMENT = "comment.md"
_PAGE = "report.html"
_VIEWS = "views.json"  # a shard's sections of the page, which cannot be made again without its trees
_SECTIONS = TypeAdapter(list[page.Section])
_REPORTS = {
    RESULT: Result.to_json,
    _COMMENT: lambda result: render_comment(result, Links()),
    "summary.csv": lambda result: spreadsheet.BYTE_ORDER_MARK + csv_files.summary(result),
    "functions.csv": lambda result: spreadsheet.BYTE_ORDER_MARK + csv_files.functions(result),
}


@contextmanager
def filling(folder: Path, shard: Shard | None = None) -> Iterator[tuple[Result, list[page.Section]]]:
    """A result and sections to fill in. They are written whatever happens, with the error if there is one."""
    claim(folder, shard)
    result = Result(error="The run was interrupted.", shard=shard)
    sections: list[page.Section] = []
    try:
        yield result, sections
        result.error = None
    except CgciError as error:
        result.error, result.log = error.message, error.log or None
        raise
    finally:
        write_output(result, folder, sections)


def claim(folder: Path, shard: Shard | None = None) -> None:
    """Make the folder ready. An earlier run's files are replaced; anyone else's are never touched."""
    try:
        taken = [name for name in (*_REPORTS, _PAGE, _VIEWS, LOGS, PROFILES) if (folder / name).exists()]
        if taken and not _holds_a_result(folder):
            raise UsageError(
                f"{folder} has a {taken[0]} that cgci did not write.", "Choose another `--out` folder."
            )
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            (folder / ".gitignore").write_text("*\n")
        # Should cgci be killed, this is what remains, and not the last run's verdict.
        write_output(Result(error="The run did not finish.", shard=shard), folder)
        (folder / _VIEWS).unlink(missing_ok=True)
        for name in (LOGS, PROFILES):
            shutil.rmtree(folder / name, ignore_errors=True)
            (folder / name).mkdir()
    except OSError as error:
        raise UsageError(
            f"Cannot write to {folder}: {error.strerror}.", "Choose another `--out` folder."
        ) from None


def write_output(result: Result, folder: Path, sections: Sequence[page.Section] = ()) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    reports = _REPORTS | {_PAGE: lambda result: page.report(result, sections)}
    if result.shard:
        reports[_VIEWS] = lambda _: _SECTIONS.dump_json(list(sections)).decode()
    if result.is_idle:
        reports |= {_COMMENT: lambda _: markdown.draw(IDLE), _PAGE: lambda _: page.render(IDLE, [])}
    for name, render in reports.items():
        (folder / name).write_text(render(result), encoding="utf-8", errors="replace", newline="")


def read_result(folder: Path) -> Result:
    return Result.from_json(_read_plain(folder / RESULT))


def read_views(folder: Path) -> list[page.Section]:
    with suppress(ValidationError):
        sections = _SECTIONS.validate_json(_read_plain(folder / _VIEWS))
        # It goes into the page as it is.
        if all(re.fullmatch(r"[A-Za-z0-9+/=]*", section.packed) for section in sections):
            return sections
    raise CgciError(f"{_VIEWS} is not valid.", "Measure again, with the same release of cgci that reads it.")


def _read_plain(file: Path) -> bytes:
    """A build may have replaced it."""
    if file.is_symlink() or not file.is_file():
        raise CgciError(f"The measurement left no {file.name}.", "See its log.")
    if file.stat().st_size > LARGEST_RESULT:
        raise CgciError(
            f"{file.name} is over {LARGEST_RESULT >> 20} MiB.",
            "Split the benchmarks over several jobs, each with its own `name`.",
        )
    return file.read_bytes()


def _holds_a_result(folder: Path) -> bool:
    try:
        return "schema_version" in Result.from_json((folder / RESULT).read_bytes()).model_fields_set
    except (OSError, CgciError):
        return False
