"""The command `cgci log`."""

from pathlib import Path
from typing import Any

import click

from cgci.cli import options, printing
from cgci.cli.table_options import table_options

_REQUEST_OPTIONS = ("build", "runs", "config_file", "pass_env", "jobs", "no_cache", "benchmark")


@click.command()
@click.argument("revisions", nargs=-1, required=True)
@options.measuring_options
@table_options
def log(
    revisions: tuple[str, ...],
    names: list[str],
    colour: str,
    **given: Any,
) -> None:
    """Build and measure many commits, a column each.

    Each of REVISIONS is a commit, or a range A..B of first parents, which as in git leaves A out.
    Results are cached, and a commit that does not build or run is a gap.
    """
    from cgci.cli.progress import progress_display
    from cgci.pipeline.commits.log import log as measure
    from cgci.pipeline.diff import inputs, tabulate
    from cgci.pipeline.request import Request

    request = Request(folder=Path.cwd(), **{name: given.pop(name) for name in _REQUEST_OPTIONS})
    layout = tabulate.TableOptions(**given)
    with progress_display() as watcher:
        measured = measure(request, revisions, watcher)
    for gap in measured.gaps:
        printing.print_error(gap)
    tables, joined = measured.by_benchmark(), measured.joined()
    for runs in (joined, *tables.values()):
        inputs.rename(runs, names)
    # Self costs alone often blame the wrong code; `cgci compare` on two of the commits names the cause.
    shown = {None: joined} if layout.is_for_programs or len(tables) == 1 else tables
    views = [tabulate.build_view(runs, layout, title, explained=False) for title, runs in shown.items()]
    tabulate.export(joined, layout)
    printing.print_output(tabulate.render(views, layout), colour if layout.style == "text" else "always")
