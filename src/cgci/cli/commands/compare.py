"""cgci compare"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from cgci.cli import options, printing

if TYPE_CHECKING:
    from cgci.model.result import Result
    from cgci.pipeline.request import Request

_REGRESSION = 3
_FILES = {"markdown": "comment.md", "json": "result.json", "csv": "summary.csv"}

reporting = options.group(options.out, options.formats("text", *_FILES))


@click.command()
@click.argument("base", required=False)
@click.argument("head", required=False)
@options.measuring
@options.threshold
@click.option(
    "--description",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    help="A pull request's description, to search for cgci-accept lines.",
)
@reporting
def compare(style: str, out: Path, description: TextIO | None, **given: Any) -> int:
    """Build and measure two revisions, and report what moved.

    BASE defaults to the merge base with the default branch, and HEAD to the working tree with its uncommitted
    edits. Your checkout is not touched.
    """
    from cgci.model.result import Verdict
    from cgci.pipeline.request import Request

    text = description.read() if description else ""
    result = run_and_print(Request(folder=Path.cwd(), out=out.absolute(), description=text, **given), style)
    if result.having(Verdict.FAILED, Verdict.NOT_COMPARED):
        return 1
    return _REGRESSION if result.verdict == Verdict.REGRESSION else 0


def run_and_print(request: "Request", style: str) -> "Result":
    from cgci.cli.progress import watching
    from cgci.pipeline import compare as pipeline
    from cgci.report import summary, terminal
    from cgci.report.document import Links, code

    with watching() as watcher:
        result = pipeline.compare(request, watcher)
    if style == "text":
        printing.show(terminal.draw(summary.in_full(result, Links())) + "\n")
    else:
        click.echo((request.out / _FILES[style]).read_text(encoding="utf-8-sig"), nl=False)
    for benchmark in result.benchmarks:
        if benchmark.error:
            click.echo(f"cgci: {code(f'{benchmark.name}: {benchmark.error}', most=600).text}", err=True)
    click.echo(f"cgci: wrote {request.out}", err=True)
    return result
