"""Write a comparison's output folder, and read one back."""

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
_COMMENT = "comment.md"
_SUMMARY_CSV = "summary.csv"
_FUNCTIONS_CSV = "functions.csv"
_PAGE = "report.html"
_SECTIONS = "views.json"  # a shard's sections of the page, which cannot be made again without its trees
_FILES = (RESULT, _COMMENT, _SUMMARY_CSV, _FUNCTIONS_CSV, _PAGE, _SECTIONS)

LOGS = "logs"
PROFILES = "profiles"
SUBFOLDERS = (LOGS, PROFILES)

LARGEST_RESULT = 128 * 2**20  # bytes; a build could have written the file, and it is read into memory
# This is the whole report of a shard that had nothing to run.
IDLE_SHARD_REPORT: list[Block] = [Paragraph([Span("No benchmark was left for this shard.")])]

_SECTION_LIST = TypeAdapter(list[page.Section])
_BASE64 = re.compile(r"[A-Za-z0-9+/=]*")


@contextmanager
def writing_result(folder: Path, shard: Shard | None = None) -> Iterator[tuple[Result, list[page.Section]]]:
    """Prepare the output folder, and yield a result and a list of page sections for the caller to fill in.

    They are written however the block ends, with its error if there is one.
    """
    prepare_folder(folder, shard)
    result = Result(error="The run was interrupted.", shard=shard)
    sections: list[page.Section] = []
    try:
        yield result, sections
        result.error = None
    except CgciError as error:
        result.error = error.message
        result.log = error.log or None
        raise
    finally:
        write_output(result, folder, sections)


def prepare_folder(folder: Path, shard: Shard | None = None) -> None:
    """Create the output folder, or replace an earlier run's files in it. Anyone else's are never touched."""
    try:
        existing = [name for name in (*_FILES, *SUBFOLDERS) if (folder / name).exists()]
        if existing and not _holds_a_result(folder):
            raise UsageError(
                f"{folder} has a {existing[0]} that cgci did not write.", "Choose another `--out` folder."
            )
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            (folder / ".gitignore").write_text("*\n")
        # Should cgci be killed, this is what remains, and not the last run's verdict.
        write_output(Result(error="The run did not finish.", shard=shard), folder)
        (folder / _SECTIONS).unlink(missing_ok=True)
        for name in SUBFOLDERS:
            shutil.rmtree(folder / name, ignore_errors=True)
            (folder / name).mkdir()
    except OSError as error:
        raise UsageError(
            f"Cannot write to {folder}: {error.strerror}.", "Choose another `--out` folder."
        ) from None


def write_output(result: Result, folder: Path, sections: Sequence[page.Section] = ()) -> None:
    """Write result.json and each report that is rendered from it."""

    def write(name: str, text: str) -> None:
        (folder / name).write_text(text, encoding="utf-8", errors="replace", newline="")

    folder.mkdir(parents=True, exist_ok=True)
    write(RESULT, result.to_json())
    write(_COMMENT, markdown.render(IDLE_SHARD_REPORT) if result.is_idle else render_comment(result, Links()))
    write(_SUMMARY_CSV, spreadsheet.BYTE_ORDER_MARK + csv_files.summary(result))
    write(_FUNCTIONS_CSV, spreadsheet.BYTE_ORDER_MARK + csv_files.functions(result))
    write(_PAGE, page.render(IDLE_SHARD_REPORT, []) if result.is_idle else page.report(result, sections))
    if result.shard:
        write(_SECTIONS, _SECTION_LIST.dump_json(list(sections)).decode())


def read_result(folder: Path) -> Result:
    """Return the result in an output folder, or raise an error if it is missing or not valid."""
    return Result.from_json(_read_untrusted(folder / RESULT))


def read_sections(folder: Path) -> list[page.Section]:
    """Return the page sections in a shard's folder, or raise an error if they are missing or not valid."""
    with suppress(ValidationError):
        sections = _SECTION_LIST.validate_json(_read_untrusted(folder / _SECTIONS))
        # The packed data goes into the page unescaped, so it must not hold markup.
        if all(_BASE64.fullmatch(section.packed) for section in sections):
            return sections
    raise CgciError(
        f"{_SECTIONS} is not valid.", "Measure again, with the same release of cgci that reads it."
    )


def _read_untrusted(file: Path) -> bytes:
    """Read a file that a build may have replaced, and refuse a link, a special file or a huge one."""
    if file.is_symlink() or not file.is_file():
        raise CgciError(f"The measurement left no {file.name}.", "See its log.")
    if file.stat().st_size > LARGEST_RESULT:
        raise CgciError(
            f"{file.name} is over {LARGEST_RESULT // 2**20} MiB.",
            "Split the benchmarks over several jobs, each with its own `name`.",
        )
    return file.read_bytes()


def _holds_a_result(folder: Path) -> bool:
    """Tell whether cgci wrote the folder's result.json.

    Every field has a default, so another tool's JSON may parse. Only cgci's states its schema.
    """
    try:
        return "schema_version" in Result.from_json((folder / RESULT).read_bytes()).model_fields_set
    except (OSError, CgciError):
        return False
