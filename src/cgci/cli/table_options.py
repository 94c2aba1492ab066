"""The options that `cgci diff` and `cgci log` share. Most are callgrind_differ's."""

import re
from pathlib import Path
from typing import Any

import click

from cgci.cli import options

_SHOW_CHOICE = "ircount|ircountdiff|percentagediff|all"


def _parse_replacement(text: str) -> tuple[str, str]:
    old, slash, new = text.partition("/")
    if not old or not slash:
        raise ValueError(f"{text!r} is not OLD/NEW")
    return old, new


def _parse_regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None


def _split_at_commas(_context: click.Context, _option: click.Parameter, lists: tuple[str, ...]) -> list[str]:
    """Return the items of an option that may be repeated, and may list several items each time."""
    return [item for text in lists for item in text.split(",")]


def _file_option(*names: str, **settings: Any) -> Any:
    return click.option(*names, type=click.Path(dir_okay=False, path_type=Path), **settings)


table_options = options.group(
    click.option(
        "--event",
        metavar="NAME",
        help="Any event that the runs count, or cycles.  [default: Ir, or their first]",
    ),
    click.option("-a", "--all", "everything", is_flag=True, help="Also show rows that never change."),
    click.option(
        "--filter", "pattern", type=_parse_regex, metavar="REGEX", help="Only functions whose names match."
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
        type=options.matching(
            r"[+-]?(symbol|first-ir|last-ir|delta|column\d{1,9})",
            expected="symbol, first-ir, last-ir, delta or columnN",
        ),
        metavar="[+|-]FIELD",
        help="symbol, first-ir, last-ir, delta or columnN; a minus reverses.  [default: symbol]",
    ),
    click.option(
        "--relative-to",
        type=options.matching(
            r"first|last|previous|column\d{1,9}", expected="first, last, previous or columnN"
        ),
        default="first",
        metavar="COLUMN",
        show_default=True,
        help="first, last, previous or columnN.",
    ),
    click.option(
        "--show",
        type=options.matching(
            rf"({_SHOW_CHOICE})(,({_SHOW_CHOICE}))*",
            expected="a list of ircount, ircountdiff, percentagediff or all",
        ),
        multiple=True,
        callback=_split_at_commas,
        metavar="LIST",
        help="Any of ircount, ircountdiff and percentagediff, in order.  [default: all]",
    ),
    click.option(
        "--string-replace",
        "replacements",
        type=_parse_replacement,
        multiple=True,
        metavar="OLD/NEW",
        help="Edit names, and sum those that become equal. Repeatable.",
    ),
    click.option(
        "--csv-names",
        "--names",
        "names",
        multiple=True,
        callback=_split_at_commas,
        metavar="LIST",
        help="Name the columns.",
    ),
    _file_option(
        "--csv-export", help="Also write every function's self cost to this file, which may be an input."
    ),
    _file_option("--export-graph", help="Also draw the total and the largest changes in this SVG file."),
    click.option("--benchmark", metavar="NAME", help="Only this one of cgci's benchmarks."),
    click.option(
        "-c",
        "--color",
        "colour",
        type=click.Choice(["always", "default", "never"]),
        default="default",
        help="By default only on a terminal, and unless NO_COLOR is set.",
    ),
    options.format_option("text", "markdown", "json", "csv", "html"),
)
