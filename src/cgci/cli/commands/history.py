"""The commands `cgci history record` and `cgci history show`."""

from pathlib import Path
from typing import Any

import click

from cgci.cli import options, printing
from cgci.errors import CgciError

_DEFAULT_LAST = {"text": 30, "html": 200, "csv": None}
_remote = click.option("--remote", metavar="NAME", help="The remote with the history.  [default: origin]")


@click.group()
def history() -> None:
    """Keep and read results, on the branch cgci-history."""


@history.command()
@click.argument("revisions", nargs=-1)
@click.option("--push", is_flag=True, help="Then add the local branch's records to the remote's.")
@_remote
@click.option("--name", "suite", default="", help="Keeps a series apart, as the action's `name` does.")
@options.measuring_options
def record(revisions: tuple[str, ...], push: bool, remote: str | None, suite: str, **given: Any) -> None:
    """Measure commits, and record them on the local branch.

    Each of REVISIONS is a commit, or a range A..B of first parents, which as in git leaves A out.
    The default is HEAD. A commit that does not build or run is left out.
    """
    from cgci.cli.progress import progress_display
    from cgci.git.repository import Repository
    from cgci.history import branch, checkout
    from cgci.pipeline.commits import backfill
    from cgci.pipeline.request import Request
    from cgci.report.numbers import plural

    request = Request(folder=Path.cwd(), **given)
    repository = Repository.containing(request.folder)
    target = checkout.remote_address(repository, remote, to_push=True) if push else None
    with progress_display() as watcher:
        done = backfill.record(request, revisions or ["HEAD"], suite, watcher)
    for gap in done.gaps:
        printing.print_error(gap)
    if not done.measured:
        raise CgciError("No commit could be measured, so nothing was recorded.", "See the reasons above.")
    known = f"; {done.measured - done.added:,} already there" if done.measured > done.added else ""
    click.echo(f"Recorded {plural(done.added, 'commit')} on the local branch {branch.NAME}{known}.")
    if target:
        click.echo(f"Pushed {plural(backfill.push(repository, target), 'new record')} to {target}.")


@history.command()
@click.argument("revision", required=False)
@options.format_option("text", "csv", "html")
@click.option(
    "--last",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many recorded commits.  [default: 30 as text, 200 as HTML, all as CSV]",
)
@_remote
@click.option("--local", is_flag=True, help="Fetch nothing, and show the local branch's records alone.")
def show(revision: str | None, style: str, last: int | None, remote: str | None, local: bool) -> None:
    """Show the records as a table, CSV or a static dashboard.

    They are the remote's and the local ones.
    The series follows first parents up to REVISION. The default is HEAD or the remote's default branch,
    whichever has more records.
    """
    from cgci.git.repository import Repository
    from cgci.history import checkout, overview
    from cgci.report import dashboard
    from cgci.report.document import Links
    from cgci.report.history import timeline
    from cgci.report.numbers import plural
    from cgci.report.render import terminal

    repository = Repository.containing(Path.cwd())
    source = checkout.remote_address(repository, remote)
    shown = overview.read(
        repository, None if local else source, revision, last or _DEFAULT_LAST[style], moves=style == "html"
    )
    if shown.commits_left_out:
        click.echo(
            f"cgci: left out {plural(shown.commits_left_out, 'recorded commit')} outside this line of first "
            "parents. Name a revision to see another line.",
            err=True,
        )
    if style == "text":
        printing.print_output(terminal.render(timeline.blocks(shown)) + "\n")
    elif style == "csv":
        printing.print_output(timeline.csv(shown), "always")
    else:
        printing.print_output(
            dashboard.render(shown, Links(repository=checkout.website(source) if source else None))
        )
