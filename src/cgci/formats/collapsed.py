"""Collapsed stacks, as flame graph tools write them: `main;parse;malloc 12`."""

import re
from functools import cache

from cgci.formats.malformed import Malformed, quoted
from cgci.formats.source import Text
from cgci.formats.tally import DECIMAL, Tally, amount
from cgci.model.profile import Function, Profile

REMEDY = "Each line of collapsed stacks is frames joined by `;`, a blank, and a count."

_COUNT = re.compile(DECIMAL)
# Rust's array types, such as `[u8; 4]`, have a semicolon of their own.
_BETWEEN_FRAMES = re.compile(r";(?! \w+\])")


def parse(text: Text, detailed: bool) -> Profile:
    tally = Tally(["samples"], keep_stacks=detailed)
    function = cache(lambda name: Function("", "", name))
    stacks = twice_counted = 0
    for line in text:
        frames, _, count = line.rpartition(" ")
        if not line or line.startswith("# "):
            continue
        if not frames or not _COUNT.fullmatch(count):
            raise Malformed(f"{quoted(line[-60:])} does not end in a count")
        tally.add(tuple(map(function, _BETWEEN_FRAMES.split(frames.strip()))), "samples", amount(count))
        stacks += 1
        twice_counted += bool(_COUNT.fullmatch(frames.rpartition(" ")[2]))
    if twice_counted == stacks > 1:
        raise Malformed(
            "every stack has two counts, as in a differential flame graph",
            "Pass the two files that it was made from.",
        )
    return tally.profile()
