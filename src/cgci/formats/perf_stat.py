"""`perf stat -x`: totals, and no functions. Intervals, CPUs and threads are added up."""

import re
from collections import defaultdict

from cgci.formats import limits
from cgci.formats.malformed import Malformed, quoted
from cgci.formats.source import Text
from cgci.formats.tally import Amount, Tally, amount
from cgci.model.profile import Profile

REMEDY = "Write it with `perf stat -x, -o FILE`, which keeps the program's own output out of the file."

_DELIMITERS = ",;|\t"
_LONGEST = 2000  # bounds the backtracking


def _counter(delimiter: str, mark: str) -> re.Pattern[str]:
    """Nothing is quoted, and the locale's decimal mark may be the delimiter, so only the shape tells."""
    gap, point, other = re.escape(delimiter), re.escape(mark), f"[^{delimiter}]"
    fraction = rf"{point}\d\d(?={gap}[A-Za-z])" if delimiter == mark else rf"{point}\d{{1,24}}"
    return re.compile(
        rf"(?P<scope>(?:{other}*+{gap}){{0,3}}?)"
        rf"(?:(?P<value>\d{{1,24}}(?:{fraction})?)|<not [a-z]+>){gap}[A-Za-z]*{gap}"
        rf"(?P<event>[A-Za-z][^{delimiter}/]*+(?:/[^/]*+/\w*)?){gap}"
        rf"(?P<cgroup>(?:[A-Za-z/]{other}*+)?{gap})?(?:\d+{point}\d+%{gap})?"
        rf"\d+{gap}\d+{point}\d\d(?:{gap}|$)",
        re.ASCII,
    )


_COUNTERS = [_counter(delimiter, mark) for mark in ".," for delimiter in _DELIMITERS]


def parse(text: Text, detailed: bool) -> Profile:
    totals: dict[str, Amount] = defaultdict(int)
    seen: set[tuple[str, ...]] = set()
    is_timed = False
    for line in text:
        # A line that starts with a delimiter carries one more metric of the counter above.
        if not line or line[0] in f"#{_DELIMITERS}":
            continue
        counter = next(filter(None, (shape.match(line[:_LONGEST].lstrip()) for shape in _COUNTERS)), None)
        if not counter:
            if re.search(rf"([{_DELIMITERS}])\1\1", line):  # the same, after a time or a CPU
                continue
            raise Malformed(f"{quoted(line)} is not a counter")
        has_time = bool(re.match(r"\d+\.\d{9}", counter["scope"]))
        is_timed |= has_time
        if counter["value"] is None or (is_timed and not has_time):  # `--summary` repeats the intervals
            continue
        if (key := counter.group("scope", "cgroup", "event")) in seen:
            raise Malformed(
                f"{quoted(counter['event'])} was counted twice",
                "Keep one run a file, and name each event once.",
            )
        seen.add(key)
        totals[counter["event"]] += amount(counter["value"].replace(",", "."))
        limits.check_events(len(totals))
    if not totals:
        raise Malformed("no event was counted", "Choose events that `perf list` shows on that machine.")
    return Tally(totals).profile(unlisted=totals)
