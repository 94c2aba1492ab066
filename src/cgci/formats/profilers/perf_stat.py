"""Reads `perf stat -x`, which has totals and no functions. Intervals, CPUs and threads are added up."""

import re
from collections import defaultdict

from cgci.formats import limits
from cgci.formats.malformed import Malformed, quoted
from cgci.formats.profile_builder import ExactCost, ProfileBuilder, parse_decimal
from cgci.formats.streams import NumberedLines
from cgci.model.profile import Profile

REMEDY = "Write it with `perf stat -x, -o FILE`, which keeps the program's own output out of the file."

_DELIMITERS = ",;|\t"
_DECIMAL_MARKS = ".,"
_CHARACTERS_EXAMINED = 2000  # Looking at no more of a line than this bounds the backtracking.
_EMPTY_FIELDS = re.compile(rf"([{_DELIMITERS}])\1\1")
_INTERVAL_TIME = re.compile(r"\d+\.\d{9}")


def _counter_pattern(delimiter: str, decimal_mark: str) -> re.Pattern[str]:
    """Return the pattern of a counter's line, such as `CPU0,1.25,msec,task-clock,1250000,100.00`.

    Nothing is quoted, and the locale's decimal mark may be the delimiter, so only the shape tells.
    """
    gap = re.escape(delimiter)
    point = re.escape(decimal_mark)
    text = f"[^{delimiter}]"
    fraction = rf"{point}\d\d(?={gap}[A-Za-z])" if delimiter == decimal_mark else rf"{point}\d{{1,24}}"
    return re.compile(
        rf"(?P<scope>(?:{text}*+{gap}){{0,3}}?)"  # a time, a CPU or a thread
        rf"(?:(?P<value>\d{{1,24}}(?:{fraction})?)|<not [a-z]+>){gap}"
        rf"[A-Za-z]*{gap}"  # the unit
        rf"(?P<event>[A-Za-z][^{delimiter}/]*+(?:/[^/]*+/\w*)?){gap}"
        rf"(?P<cgroup>(?:[A-Za-z/]{text}*+)?{gap})?"
        rf"(?:\d+{point}\d+%{gap})?"  # the variation between repeats
        rf"\d+{gap}\d+{point}\d\d(?:{gap}|$)",  # how long the counter ran, and what percentage that is
        re.ASCII,
    )


_COUNTER_PATTERNS = [
    _counter_pattern(delimiter, mark) for mark in _DECIMAL_MARKS for delimiter in _DELIMITERS
]


def parse(text: NumberedLines, detailed: bool) -> Profile:
    """Return a profile whose whole cost is unlisted. There is no detail for `detailed` to add."""
    totals: dict[str, ExactCost] = defaultdict(int)
    seen: set[tuple[str, ...]] = set()
    has_intervals = False
    for line in text:
        counter = _match_counter(line)
        if not counter:
            continue
        if _INTERVAL_TIME.match(counter["scope"]):
            has_intervals = True
        elif has_intervals:  # This line is from `--summary`, which repeats the intervals.
            continue
        if counter["value"] is None:
            continue
        key = counter.group("scope", "cgroup", "event")
        if key in seen:
            raise Malformed(
                f"{quoted(counter['event'])} was counted twice",
                "Keep one run a file, and name each event once.",
            )
        seen.add(key)
        totals[counter["event"]] += parse_decimal(counter["value"].replace(",", "."))
        limits.check_events(len(totals))
    if not totals:
        raise Malformed("no event was counted", "Choose events that `perf list` shows on that machine.")
    return ProfileBuilder(totals).build(unlisted=totals)


def _match_counter(line: str) -> re.Match[str] | None:
    """Return the fields of a counter's line, or None for a line that can be skipped."""
    # A line that starts with a delimiter carries one more figure that perf derived from the counter above.
    if not line or line[0] in f"#{_DELIMITERS}":
        return None
    start = line[:_CHARACTERS_EXAMINED].lstrip()
    for pattern in _COUNTER_PATTERNS:
        if counter := pattern.match(start):
            return counter
    # Such a figure can also come after a time or a CPU.
    if _EMPTY_FIELDS.search(line):
        return None
    raise Malformed(f"{quoted(line)} is not a counter")
