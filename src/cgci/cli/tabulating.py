"""The options and the output that `cgci diff` and `cgci log` share. Most are callgrind_differ's."""

import re
from pathlib import Path
from typing import Any

import click

from cgci.cli import options

_SHOW = "ircount|ircountdiff|percentagediff|all"


def _replacement(text: str) -> tuple[str, str]:
    old, slash, new = text.partition("/")
    if not old or not slash:
        raise ValueError(f"{text!r} is not OLD/NEW")
    return old, new


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None


def _flatten(_context: click.Context, _option: click.Parameter, lists: tuple[str, ...]) -> list[str]:
    return [item for text in lists for item in text.split(",")]


def _file(*names: str, **settings: Any) -> Any:
    return click.option(*names, type=click.Path(dir_okay=False, path_type=Path), **settings)


table_options = options.group(
    click.option(
        "--event",
        metavar="NAME",
        help="Any event that the runs count, or cycles.  [default: Ir, or their first]",
    ),
    click.option("-a", "--all", "everything", is_flag=True, help="Also show rows that never change."),
    click.option(
        "--filter", "pattern", type=_pattern, metavar="REGEX", help="Only functions whose names match."
    ),
    click.option(
        "-n",
        "--limit",
        type=click.IntRange(min=0),
        metavar="N",
        help="At most N rows: the largest changes, unless sorted.",
    ),
    click.option(
        "--sort-by",
        type=options.one_of(
            r"[+-]?(symbol|first-ir|last-ir|delta|column\d{1,9})",
            "symbol, first-ir, last-ir, delta or columnN",
        ),
        metavar="[+|-]FIELD",
        help="symbol, first-ir, last-ir, delta or columnN; a minus reverses.  [default: symbol]",
    ),
    click.option(
        "--relative-to",
        type=options.one_of(r"first|last|previous|column\d{1,9}", "first, last, previous or columnN"),
        default="first",
        metavar="COLUMN",
        show_default=True,
        help="first, last, previous or columnN.",
    ),
    click.option(
        "--show",
        type=options.one_of(
            rf"({_SHOW})(,({_SHOW}))*", "a list of ircount, ircountdiff, percentagediff or all"
        ),
        multiple=True,
        callback=_flatten,
        metavar="LIST",
        help="Any of ircount, ircountdiff and percentagediff, in order.  [default: all]",
    ),
    click.option(
        "--string-replace",
        "replacements",
        type=_replacement,
        multiple=True,
        metavar="OLD/NEW",
        help="Edit names, and sum those that become equal. Repeatable.",
    ),
    click.option(
        "--csv-names",
        "--names",
        "names",
        multiple=True,
        callback=_flatten,
        metavar="LIST",
        help="Name the columns.",
    ),
    _file("--csv-export", help="Also write every function's self cost to this file, which may be an input."),
    _file("--export-graph", help="Also draw the total and the largest changes in this SVG file."),
    click.option("--benchmark", metavar="NAME", help="Only this one of cgci's benchmarks."),
    click.option(
        "-c",
        "--color",
        "colour",
        type=click.Choice(["always", "default", "never"]),
        default="default",
        help="By default only on a terminal, and unless NO_COLOR is set.",
    ),
    options.formats("text", "markdown", "json", "csv", "html"),
)
