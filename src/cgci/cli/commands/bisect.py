"""cgci bisect"""

import json
from pathlib import Path
from typing import Any

import click

from cgci.cli import options, printing


@click.command()
@click.argument("good")
@click.argument("bad")
@options.measuring
@options.threshold
@click.option("--benchmark", metavar="NAME", help="Follow only this benchmark.")
@options.out
@options.formats("text", "markdown", "json")
def bisect(good: str, bad: str, out: Path, style: str, **given: Any) -> None:
    """Find the commit that made a benchmark slower, and explain it.

    That is the first after GOOD at which it is past its limit.

    Commits that do not build or run are skipped. Results are cached, and shared with `cgci log`.
    """
    from cgci.cli.progress import watching
    from cgci.pipeline.commits import bisect as pipeline
    from cgci.pipeline.request import Request
    from cgci.report.comparison import summary
    from cgci.report.document import Block, Links, Paragraph, Span, code, joined, prose, strong
    from cgci.report.render import markdown, terminal

    with watching() as watcher:
        request = Request(folder=Path.cwd(), out=out.absolute(), **given)
        found = pipeline.bisect(request, good, bad, watcher)
    boundary = found.boundary
    if style == "json":
        facts = {"commit": boundary.first_bad, "last_good": boundary.last_good, "skipped": boundary.skipped}
        click.echo(
            json.dumps(
                {
                    "schema": 1,
                    **facts,
                    "gradual": found.is_gradual,
                    "result": json.loads(found.result.to_json()),
                }
            )
        )
        return
    lead = [
        strong(Span("First bad commit")),
        Span(": "),
        code(boundary.first_bad),
        Span(" "),
        code(found.subject),
    ]
    blocks: list[Block] = [Paragraph(lead)]
    if boundary.skipped:
        skipped = joined([code(commit[:10]) for commit in boundary.skipped])
        blocks.append(
            Paragraph(
                [*prose("It may be one of these just before it, which could not be measured: "), *skipped]
            )
        )
    if found.is_gradual:
        blocks.append(
            Paragraph(
                prose(f"On its own it is within the limits. The rise built up since `{boundary.start[:10]}`.")
            )
        )
    blocks += summary.in_full(found.result, Links())
    printing.show(terminal.draw(blocks) + "\n" if style == "text" else markdown.draw(blocks))
