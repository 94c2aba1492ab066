"""The `cgci diff` command."""

import gc
from typing import Any

import click

from cgci.cli import options, printing
from cgci.cli.table_options import table_options


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--inclusive", is_flag=True, help="Count what each function calls, too.")
@table_options
def diff(
    files: tuple[str, ...], names: list[str], benchmark: str | None, colour: str, **layout_options: Any
) -> None:
    """Compare profiles that already exist, a column each. One file lists its hot spots.

    Reads Callgrind and Cachegrind files, their annotate text, collapsed stacks, perf script, perf stat -x,
    VTune CSV, tables of runs, and cgci's own result.json and CSVs, gzipped or not. A dash is stdin.
    """
    from cgci.pipeline.diff import inputs, tabulate

    # Nothing here makes cycles, and looking for them in large profiles is slow.
    gc.disable()
    click.get_current_context().call_on_close(gc.enable)
    layout = tabulate.TableOptions(**layout_options)
    runs = inputs.read(files, names, benchmark, layout.csv_export, options.available_cores())
    text = tabulate.render([tabulate.build_view(runs, layout)], layout)
    tabulate.export(runs, layout)
    # Any format but text is for a program to read, so click must not strip anything from it.
    printing.print_output(text, colour if layout.style == "text" else "always")
