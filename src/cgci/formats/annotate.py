"""The reports of callgrind_annotate and cg_annotate, in the layouts before and since valgrind 3.21."""

import re
from collections.abc import Iterator

from cgci.formats import limits
from cgci.formats.callgrind.events import event_names
from cgci.formats.malformed import Malformed, quoted
from cgci.formats.source import Text
from cgci.model.profile import Function, Profile, accumulate

REMEDY = "Write the report again, or pass the profile that it was made from."

_RULE = "-" * 80
_COST = re.compile(r" *+(-?[0-9][0-9,]{0,31}|\.)(?: ++\((?:[-\d .,%]++|[ n/a,]++)\))?(?= )")
_FILE_AND_NAME = re.compile(r"((?:[A-Za-z]:[\\/])?[^:]*+):(.*)")


def parse(text: Text, detailed: bool) -> Profile:
    settings, totals_line = _preamble(text)
    profile = Profile(event_names(settings.get("Events shown", "")))
    stated, _ = _costs(totals_line, len(profile.events))
    # The new layout gives the same costs twice. Only its table by function keeps each function whole.
    by_function = "Invocation" in settings
    is_closed = False
    for line in _table(text, "function:file" if by_function else "file:function"):
        is_closed = not line
        if row := line and (_new_row if by_function else _old_row)(line, len(stated)):
            accumulate(profile.self_costs, *row)

    listed = profile.totals()
    unlisted = [total - cost for total, cost in zip(stated, listed.values(), strict=True)]
    has_negatives = any(min(costs) < 0 for costs in profile.self_costs.values())
    if min(unlisted) < 0 and not has_negatives and not by_function:
        raise Malformed(
            "the functions add up to more than PROGRAM TOTALS, so these are inclusive costs",
            "Run callgrind_annotate without --inclusive=yes, or pass the profile itself.",
        )
    coverage = _coverage(settings)
    if not is_closed and any(unlisted):
        # An editor may have trimmed the closing blank line. Then the rows still reach the threshold.
        event = settings.get("Event sort order", "").partition(" ")[0]
        if not coverage or listed.get(event, -1) * 100 < coverage * profile.named(stated).get(event, 0):
            raise Malformed("the table of functions is cut short")
    # PROGRAM TOTALS repeats callgrind's `summary:`, which can be a little above the sum of every function.
    if any(unlisted) and coverage < 100:
        profile.unlisted = unlisted
    return profile


def _preamble(text: Text) -> tuple[dict[str, str], str]:
    settings: dict[str, str] = {}
    for line in text:
        if line.endswith((" PROGRAM TOTALS", " PROGRAM TOTALS (calculated)")):
            return settings, line
        key, _, value = line.partition(":")
        if key in ("Events shown", "Event sort order", "Thresholds", "Profiled target", "Invocation"):
            settings[key] = value.strip()
    raise Malformed("there is no PROGRAM TOTALS line, so this is not a whole annotate report")


def _coverage(settings: dict[str, str]) -> float:
    """The percentage at which callgrind_annotate stops listing. cg_annotate promises none."""
    threshold = re.match(r"[0-9]+(\.[0-9]+)?", settings.get("Thresholds", ""))
    return float(threshold[0]) if threshold and "Profiled target" in settings else 0


def _table(text: Text, heading: str) -> Iterator[str]:
    if not any(line.endswith(f" {heading}") for line in text):
        raise Malformed(f"there is no {heading} table, so the report is cut short")
    for index, line in enumerate(text):
        if line != _RULE:
            if text.is_cut and line:
                raise Malformed("the table of functions is cut short")
            yield line
        elif index:
            return


def _costs(line: str, count: int) -> tuple[list[int], str]:
    costs, end = [], 0
    for _ in range(count):
        cell = _COST.match(line, end)
        cost = 0 if not cell or cell[1] == "." else int(cell[1].replace(",", ""))
        if not cell or abs(cost) >= limits.NUMBER:
            raise Malformed(f"{quoted(line)} does not have a cost for each event shown")
        costs.append(cost)
        end = cell.end()
    return costs, line[end:].lstrip()


def _old_row(line: str, count: int) -> tuple[Function, list[int]] | None:
    costs, label = _costs(line, count)
    # With --tree, a star marks the function among its callers and callees.
    if label.startswith(("< ", "> ")):
        return None
    label = label.removeprefix("* ").lstrip()
    start, _, place = label.rpartition(" [")
    # Names end in brackets too, as in `f [clone .cold]`, but an object is a path.
    if start and place.endswith("]") and ("/" in place or place == "???]"):
        label, place = start, place[:-1]
    else:
        place = ""
    if not (parts := _FILE_AND_NAME.fullmatch(label)):
        raise Malformed(f"{quoted(label)} is not file:function")
    return _function(place, *parts.groups()), costs


def _new_row(line: str, count: int) -> tuple[Function, list[int]] | None:
    if line.startswith(" "):  # one file's share of the function above
        return None
    costs, label = _costs(line.removeprefix(">"), count)
    name, colon, file = label.rpartition(":")
    if not colon:
        raise Malformed(f"{quoted(label)} is not function:file")
    return _function("", file, name), costs


def _function(*parts: str) -> Function:
    return Function(*("" if part == "???" else part for part in parts))
