"""The command `cgci compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from cgci.cli import options, printing
from cgci.errors import CgciError

if TYPE_CHECKING:
    from cgci.model.result import Result, Shard
    from cgci.pipeline.request import Request

_REGRESSION_STATUS = 3
_LONGEST_ERROR = 600
_FILES = {"markdown": "comment.md", "json": "result.json", "csv": "summary.csv"}

reporting = options.group(options.out, options.format_option("text", *_FILES))


def _shard(text: str) -> "Shard":
    from cgci.model.result import Shard

    return Shard.parse(text)


@click.command()
@click.argument("base", required=False)
@click.argument("head", required=False)
@options.measuring_options
@options.threshold
@click.option(
    "--description",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    help="A pull request's description, to search for cgci-accept lines.",
)
@click.option("--benchmark", metavar="NAME", help="Measure only this benchmark, with its variants and cases.")
@click.option("--wall-time", is_flag=True, help="Also time every benchmark natively.")
@click.option("--shard", type=_shard, metavar="I/N", help="Measure only part I of N, for `cgci merge`.")
@reporting
def compare(style: str, out: Path, description: TextIO | None, **given: Any) -> int:
    """Build and measure two revisions, and report what moved.

    BASE defaults to the merge base with the default branch, and HEAD to the working tree with its uncommitted
    edits. Your checkout is not touched.
    """
    from cgci.pipeline.request import Request

    text = description.read() if description else ""
    request = Request(folder=Path.cwd(), out=out.absolute(), description=text, **given)
    return exit_status(run_and_print(request, style))


def exit_status(result: "Result") -> int:
    """Return the status that a result ends the command with. A failure wins over a regression."""
    from cgci.model.result import Verdict

    if result.having(Verdict.FAILED, Verdict.NOT_COMPARED):
        return CgciError.exit_status
    return _REGRESSION_STATUS if result.verdict == Verdict.REGRESSION else 0


def run_and_print(request: "Request", style: str) -> "Result":
    """Compare, with progress on stderr, and print the result."""
    from cgci.cli.progress import progress_display
    from cgci.pipeline.compare import command as pipeline

    with progress_display() as watcher:
        result = pipeline.compare(request, watcher)
    print_result(result, request.out, style)
    return result


def print_result(result: "Result", out: Path, style: str) -> None:
    """Print a result in a format, and each benchmark's error on stderr."""
    from cgci.pipeline.output import IDLE_SHARD_REPORT
    from cgci.report.comparison import summary
    from cgci.report.document import Links, code
    from cgci.report.render import terminal

    if style == "text":
        printing.print_output(
            terminal.render(IDLE_SHARD_REPORT if result.is_idle else summary.in_full(result, Links())) + "\n"
        )
    else:
        click.echo((out / _FILES[style]).read_text(encoding="utf-8-sig"), nl=False)
    for benchmark in result.benchmarks:
        if benchmark.error:
            click.echo(
                f"cgci: {code(f'{benchmark.name}: {benchmark.error}', most=_LONGEST_ERROR).text}", err=True
            )
    click.echo(f"cgci: wrote {out}", err=True)
