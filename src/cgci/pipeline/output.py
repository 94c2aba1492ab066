"""The output folder."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from cgci.errors import CgciError, UsageError
from cgci.model.result import Result
from cgci.report import markdown, page, spreadsheet
from cgci.report.document import Links

RESULT = "result.json"
LOGS = "logs"
PROFILES = "profiles"
_PAGE = "report.html"
_REPORTS = {
    RESULT: Result.to_json,
    "comment.md": lambda result: markdown.comment(result, Links()),
    "summary.csv": lambda result: spreadsheet.BYTE_ORDER_MARK + spreadsheet.summary(result),
    "functions.csv": lambda result: spreadsheet.BYTE_ORDER_MARK + spreadsheet.functions(result),
}


def claim(folder: Path) -> None:
    """Make the folder ready. An earlier run's files are replaced; anyone else's are never touched."""
    try:
        taken = [name for name in (*_REPORTS, _PAGE, LOGS, PROFILES) if (folder / name).exists()]
        if taken and not _holds_a_result(folder):
            raise UsageError(
                f"{folder} has a {taken[0]} that cgci did not write.", "Choose another `--out` folder."
            )
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            (folder / ".gitignore").write_text("*\n")
        # Should cgci be killed, this is what remains, and not the last run's verdict.
        write_output(Result(error="The run did not finish."), folder)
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
    for name, render in reports.items():
        (folder / name).write_text(render(result), encoding="utf-8", errors="replace", newline="")


def _holds_a_result(folder: Path) -> bool:
    try:
        return "schema_version" in Result.from_json((folder / RESULT).read_bytes()).model_fields_set
    except (OSError, CgciError):
        return False
