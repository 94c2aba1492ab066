"""Make profiles whose right answers are known, because they are made from whole stacks."""

import base64
import gzip
import json
from itertools import pairwise

from cgci.model.profile import Column, Function, Profile, ProfileRow, Site, accumulate
from cgci.report.page.page_input import PageInput
from cgci.report.page.sections import build_section


def function(name):
    return Function("bench", "bench.c", name)


def flat(costs, events=("Ir",), **more):
    """Return a profile that has only self costs, given by function name."""
    rows = {function(name): cost if isinstance(cost, list) else [cost] for name, cost in costs.items()}
    return Profile(list(events), rows, **more)


def sampled(stacks):
    """Return a sampling profiler's profile of stacks that are given as {"main;f": cost}."""
    profile = Profile(["Ir"])
    for stack, cost in stacks.items():
        frames = tuple(map(function, stack.split(";")))
        accumulate(profile.stacks, frames, [cost])
        accumulate(profile.self_costs, frames[-1], [cost])
    return profile


def counted(stacks, marks_recursion=True):
    """Return what callgrind would make of these stacks. Own code is on line 1, and calls are on line 2."""
    profile, entries = Profile(["Ir"]), []
    for stack, cost in stacks.items():
        names = stack.split(";")
        frames = [
            function(f"{name}'2" if marks_recursion and name in names[:depth] else name)
            for depth, name in enumerate(names)
        ]
        accumulate(profile.self_costs, frames[-1], [cost])
        entries.append(ProfileRow(Site(frames[-1], "bench.c", 1, 0), [cost]))
        entries += (
            ProfileRow(Site(caller, "bench.c", 2, 0), [cost], callee, 1)
            for caller, callee in pairwise(frames)
        )
    profile.add_entries(entries)
    return profile


def make_input(*profiles, name="bench", event="Ir", **more):
    columns = [Column(*side) for side in zip(["base", "head"][-len(profiles) :], profiles, strict=True)]
    return PageInput(name, event, columns, [""] * len(profiles), **more)


def page_data(page_input):
    """Return the data that the page's scripts would unpack."""
    packed = build_section(page_input, lambda dot: dot).packed
    return json.loads(gzip.decompress(base64.b64decode(packed)))
