"""Reads collapsed stacks, as flame graph tools write them: `main;parse;malloc 12`."""

import re
from functools import cache

from cgci.formats.malformed import MAX_QUOTED_LENGTH, Malformed, quoted
from cgci.formats.profile_builder import ProfileBuilder, parse_decimal
from cgci.formats.streams import NumberedLines
from cgci.model.profile import Function, Profile

REMEDY = "Each line of collapsed stacks is frames joined by `;`, a blank, and a count."

_EVENT = "samples"
_COUNT = re.compile(r"[0-9]{1,24}(?:\.[0-9]{1,24})?")
# Rust's array types, such as `[u8; 4]`, have a semicolon of their own.
_BETWEEN_FRAMES = re.compile(r";(?! \w+\])")


def parse(text: NumberedLines, detailed: bool) -> Profile:
    """Return each function's self cost and, if `detailed`, the stacks and the calls in them."""
    builder = ProfileBuilder([_EVENT], keep_stacks=detailed)
    function_named = cache(lambda name: Function(object="", file="", name=name))
    stack_count = 0
    all_have_two_counts = True
    for line in text:
        if not line or line.startswith("# "):
            continue
        frames, _, count = line.rpartition(" ")
        if not frames or not _COUNT.fullmatch(count):
            raise Malformed(f"{quoted(line[-MAX_QUOTED_LENGTH:])} does not end in a count")
        stack = tuple(map(function_named, _BETWEEN_FRAMES.split(frames.strip())))
        builder.add(stack, _EVENT, parse_decimal(count))
        stack_count += 1
        if not _COUNT.fullmatch(frames.rpartition(" ")[2]):
            all_have_two_counts = False
    if all_have_two_counts and stack_count > 1:
        raise Malformed(
            "every stack has two counts, as in a differential flame graph",
            "Pass the two files that it was made from.",
        )
    return builder.build()
