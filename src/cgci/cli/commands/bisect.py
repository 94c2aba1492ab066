"""The command `cgci bisect`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cgci.cli import options, printing

if TYPE_CHECKING:
    from cgci.pipeline.commits.bisect import Bisection
    from cgci.report.document import Block


@click.command()
@click.argument("good")
@click.argument("bad")
@options.measuring_options
@options.threshold
@click.option("--benchmark", metavar="NAME", help="Follow only this benchmark.")
@options.out
@options.format_option("text", "markdown", "json")
def bisect(good: str, bad: str, out: Path, style: str, **given: Any) -> None:
    """Find the commit that made a benchmark slower, and explain it.

    That is the first after GOOD at which it is past its limit.

    Commits that do not build or run are skipped. Results are cached, and shared with `cgci log`.
    """
    from cgci.cli.progress import progress_display
    from cgci.pipeline.commits import bisect as pipeline
    from cgci.pipeline.request import Request
    from cgci.report.render import markdown, terminal

    with progress_display() as watcher:
        bisection = pipeline.bisect(
            Request(folder=Path.cwd(), out=out.absolute(), **given), good, bad, watcher
        )
    if style == "json":
        click.echo(_as_json(bisection))
    elif style == "markdown":
        printing.print_output(markdown.render(_blocks(bisection)))
    else:
        printing.print_output(terminal.render(_blocks(bisection)) + "\n")


def _as_json(bisection: "Bisection") -> str:
    boundary = bisection.boundary
    document = {
        "schema": 1,
        "commit": boundary.first_bad,
        "last_good": boundary.last_good,
        "skipped": boundary.skipped,
        "gradual": bisection.is_gradual,
        "result": json.loads(bisection.result.to_json()),
    }
    return json.dumps(document)


def _blocks(bisection: "Bisection") -> "list[Block]":
    from cgci.pipeline.commits.measurer import short_id
    from cgci.report.comparison import summary
    from cgci.report.document import Links, Paragraph, Span, code, joined, prose, strong

    boundary = bisection.boundary
    lines = [
        [
            strong(Span("First bad commit")),
            Span(": "),
            code(boundary.first_bad),
            Span(" "),
            code(bisection.subject),
        ]
    ]
    if boundary.skipped:
        skipped = joined([code(short_id(commit)) for commit in boundary.skipped])
        lines.append(
            [*prose("It may be one of these just before it, which could not be measured: "), *skipped]
        )
    if bisection.is_gradual:
        lines.append(
            prose(
                f"On its own it is within the limits. The rise built up since `{short_id(boundary.start)}`."
            )
        )
    return [*map(Paragraph, lines), *summary.in_full(bisection.result, Links())]
