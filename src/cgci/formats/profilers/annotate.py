"""Reads the reports of callgrind_annotate and cg_annotate.

There are two layouts. Since valgrind 3.21, cg_annotate labels its rows `function:file`. Before that it
labelled them `file:function`, as callgrind_annotate does.
"""

import re
from collections.abc import Iterator

from cgci.formats import limits
from cgci.formats.callgrind.events import event_names
from cgci.formats.malformed import Malformed, quoted
from cgci.formats.streams import NumberedLines
from cgci.model.profile import Function, Profile, accumulate

REMEDY = "Write the report again, or pass the profile that it was made from."

_RULE = "-" * 80
_SETTINGS = ("Events shown", "Event sort order", "Thresholds", "Profiled target", "Invocation")
# A cost may be followed by percentages in brackets.
_COST = re.compile(r" *+(-?[0-9][0-9,]{0,31}|\.)(?: ++\((?:[-\d .,%]++|[ n/a,]++)\))?(?= )")
_FILE_AND_NAME = re.compile(r"((?:[A-Za-z]:[\\/])?[^:]*+):(.*)")


def parse(text: NumberedLines, detailed: bool) -> Profile:
    """Return the self cost of each function in the report. There is no detail for `detailed` to add."""
    settings, totals_line = _read_preamble(text)
    profile = Profile(event_names(settings.get("Events shown", "")))
    stated_totals, _ = _split_costs(totals_line, len(profile.events))
    # The new layout gives the same costs twice. Only its table by function keeps each function whole.
    is_new_layout = "Invocation" in settings
    heading = "function:file" if is_new_layout else "file:function"
    parse_row = _parse_new_row if is_new_layout else _parse_old_row
    ends_in_blank_line = False
    for line in _table_lines(text, heading):
        ends_in_blank_line = not line
        if line and (row := parse_row(line, len(profile.events))):
            accumulate(profile.self_costs, *row)

    listed = profile.totals()
    unlisted = [total - cost for total, cost in zip(stated_totals, listed.values(), strict=True)]
    has_negatives = any(min(costs) < 0 for costs in profile.self_costs.values())
    if min(unlisted) < 0 and not has_negatives and not is_new_layout:
        raise Malformed(
            "the functions add up to more than PROGRAM TOTALS, so these are inclusive costs",
            "Run callgrind_annotate without --inclusive=yes, or pass the profile itself.",
        )
    if not any(unlisted):
        return profile
    # An editor may have trimmed the closing blank line. Then the rows still reach the threshold.
    if not ends_in_blank_line and not _reaches_threshold(settings, listed, profile.named(stated_totals)):
        raise Malformed("the table of functions is cut short")
    # PROGRAM TOTALS repeats callgrind's `summary:`, which can be a little above the sum of every function.
    if _threshold_percent(settings) < 100:
        profile.unlisted = unlisted
    return profile


def _read_preamble(text: NumberedLines) -> tuple[dict[str, str], str]:
    """Read as far as the line of totals. Return the report's settings, and that line."""
    settings: dict[str, str] = {}
    for line in text:
        if line.endswith((" PROGRAM TOTALS", " PROGRAM TOTALS (calculated)")):
            return settings, line
        key, _, value = line.partition(":")
        if key in _SETTINGS:
            settings[key] = value.strip()
    raise Malformed("there is no PROGRAM TOTALS line, so this is not a whole annotate report")


def _threshold_percent(settings: dict[str, str]) -> float:
    """Return the share of the total at which callgrind_annotate stops listing. cg_annotate promises 0."""
    threshold = re.match(r"[0-9]+(\.[0-9]+)?", settings.get("Thresholds", ""))
    return float(threshold[0]) if threshold and "Profiled target" in settings else 0


def _reaches_threshold(settings: dict[str, str], listed: dict[str, int], totals: dict[str, int]) -> bool:
    """Return whether the report promises to list a share of the total, and does list that much."""
    percent = _threshold_percent(settings)
    sort_event = settings.get("Event sort order", "").partition(" ")[0]
    if not percent or sort_event not in listed:
        return False
    return listed[sort_event] * 100 >= percent * totals[sort_event]


def _table_lines(text: NumberedLines, heading: str) -> Iterator[str]:
    """Skip to the table with this heading, and yield its lines, including the blank ones."""
    if not any(line.endswith(f" {heading}") for line in text):
        raise Malformed(f"there is no {heading} table, so the report is cut short")
    for index, line in enumerate(text):
        if line == _RULE:
            if index == 0:  # This rule underlines the heading.
                continue
            return
        if text.is_cut and line:
            raise Malformed("the table of functions is cut short")
        yield line


def _split_costs(line: str, event_count: int) -> tuple[list[int], str]:
    """Return the costs with which a line starts, and the label after them."""
    costs = []
    end = 0
    for _ in range(event_count):
        cell = _COST.match(line, end)
        cost = int(cell[1].replace(",", "")) if cell and cell[1] != "." else 0
        if not cell or abs(cost) >= limits.MAX_NUMBER:
            raise Malformed(f"{quoted(line)} does not have a cost for each event shown")
        costs.append(cost)
        end = cell.end()
    return costs, line[end:].lstrip()


def _parse_old_row(line: str, event_count: int) -> tuple[Function, list[int]] | None:
    """Read a row such as `1,000 (79.55%)  a.c:alpha [/bin/app]`, or return None for a caller or callee."""
    costs, label = _split_costs(line, event_count)
    # With --tree, a star marks the function among its callers and callees.
    if label.startswith(("< ", "> ")):
        return None
    label, binary = _split_object(label.removeprefix("* ").lstrip())
    file_and_name = _FILE_AND_NAME.fullmatch(label)
    if not file_and_name:
        raise Malformed(f"{quoted(label)} is not file:function")
    return _function(binary, *file_and_name.groups()), costs


def _split_object(label: str) -> tuple[str, str]:
    """Split `a.c:alpha [/bin/app]` into `a.c:alpha` and its object, which is empty if there is none."""
    rest, _, bracketed = label.rpartition(" [")
    # Names end in brackets too, as in `f [clone .cold]`, but an object is a path.
    if rest and bracketed.endswith("]") and ("/" in bracketed or bracketed == "???]"):
        return rest, bracketed.removesuffix("]")
    return label, ""


def _parse_new_row(line: str, event_count: int) -> tuple[Function, list[int]] | None:
    """Read a row such as `> 1,000 (79.5%, 79.5%)  alpha:a.c`, or return None for an indented one."""
    if line.startswith(" "):  # This is one file's share of the function above.
        return None
    costs, label = _split_costs(line.removeprefix(">"), event_count)
    name, colon, file = label.rpartition(":")
    if not colon:
        raise Malformed(f"{quoted(label)} is not function:file")
    return _function("", file, name), costs


def _function(binary: str, file: str, name: str) -> Function:
    """Return the function, with any part that valgrind marks as unknown left empty."""
    return Function(*("" if part == "???" else part for part in (binary, file, name)))
