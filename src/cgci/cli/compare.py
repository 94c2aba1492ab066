"""cgci compare"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

if TYPE_CHECKING:
    from cgci.model.result import Result
    from cgci.pipeline.request import Request

_REGRESSION = 3

format_option = click.option(
    "--format",
    "style",
    type=click.Choice(["text", "markdown", "json", "csv"]),
    default="text",
    show_default=True,
    help="What to print on stdout.",
)
out_option = click.option(
    "--out", type=click.Path(path_type=Path), default="cgci-out", show_default=True, help="The output folder."
)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1


def _percent(text: str) -> float:
    return float(text.removesuffix("%"))


@click.command()
@click.argument("base", required=False)
@click.argument("head", required=False)
@click.option("--build", metavar="COMMAND", help="Builds a revision, from the repository's root.")
@click.option(
    "--run", "runs", metavar="COMMAND", multiple=True, help="A benchmark, in place of the file's. Repeatable."
)
@click.option(
    "--config", "config_file", type=click.Path(path_type=Path), help="Use this file, not cgci.toml."
)
@click.option(
    "--threshold", type=_percent, metavar="PERCENT", help="The limit on instructions.  [default: 1]"
)
@click.option(
    "--pass-env", metavar="NAME", multiple=True, help="Let the build see this variable. Repeatable."
)
@click.option(
    "--description",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    help="A pull request's description, to search for cgci-accept lines.",
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    default=cores,
    metavar="N",
    help="Runs at once.  [default: one a core]",
)
@out_option
@format_option
def compare(style: str, out: Path, description: TextIO | None, **options: Any) -> int:
    """Build and measure two revisions, and report what moved.

    BASE defaults to the merge base with the default branch, and HEAD to the working tree with its uncommitted
    edits. Your checkout is not touched.
    """
    from cgci.model.result import Verdict
    from cgci.pipeline.request import Request

    text = description.read() if description else ""
    result = run_and_print(Request(folder=Path.cwd(), out=out.absolute(), description=text, **options), style)
    if result.having(Verdict.FAILED, Verdict.NOT_COMPARED):
        return 1
    return _REGRESSION if result.verdict == Verdict.REGRESSION else 0


def run_and_print(request: "Request", style: str) -> "Result":
    from rich.console import Console

    from cgci.cli.progress import watching
    from cgci.pipeline import compare as pipeline
    from cgci.report import summary, terminal
    from cgci.report.document import Links, code

    with watching() as watcher:
        result = pipeline.compare(request, watcher)
    if style == "text":
        terminal.draw(summary.in_full(result, Links()), Console())
    else:
        file = {"markdown": "comment.md", "json": "result.json", "csv": "summary.csv"}[style]
        click.echo((request.out / file).read_text(encoding="utf-8-sig"), nl=False)
    for benchmark in result.benchmarks:
        if benchmark.error:
            click.echo(f"cgci: {code(f'{benchmark.name}: {benchmark.error}', most=600).text}", err=True)
    click.echo(f"cgci: wrote {request.out}", err=True)
    return result
