"""`cgci diff` and its HTML report, on profiles of different shapes that valgrind makes here."""

import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from timing import CGCI, Cost, Row, median, timed

_SIDES = ("base", "head")
_JOINED, _RENAMED = 10, 33
_SOURCE = """\
#include <algorithm>
#include <map>
#include <vector>
int count(std::vector<int> &values) {
    std::map<int, int> seen;
    std::sort(values.begin(), values.end());
    for (int value : values) seen[value] += %s;
    return seen.size();
}
"""
_COMPILE = [
    f"$(g++ -print-prog-name=cc1plus) -quiet -O1 -fpreprocessed {side}.ii -o /dev/null" for side in _SIDES
]


def _importing(modules: str) -> list[str]:
    return [f"{shlex.quote(sys.executable)} -c 'import {modules}{more}'" for more in ("", ", csv")]


# Callgrind's options, and each side's command.
_SHAPES = {
    "small": ("", _importing("json, decimal, argparse, asyncio")),
    "compiler": ("--dump-instr=yes --cache-sim=yes --separate-callers=2", _COMPILE),
    "lines": ("--dump-instr=yes --separate-callers=12", _importing("json, decimal, argparse, asyncio")),
}


def rows(folder: Path) -> Iterator[Row]:
    """The profiles are kept in `folder`, because making them takes minutes."""
    folder.mkdir(parents=True, exist_ok=True)
    _make_profiles(folder)

    def measured(script: str) -> Cost:
        return median(partial(timed, script, folder, memory=True))

    def diff(shape: str, style: str = "text") -> Cost:
        """Watching memory takes CPU time, and only the baseline leaves a core free for it."""
        script = f"{CGCI} diff --format {style} {shape}.base {shape}.head"
        return replace(
            median(partial(timed, script, folder)), memory=timed(script, folder, memory=True).memory
        )

    def annotate(shape: str) -> Cost:
        return measured(f"callgrind_annotate {shape}.base; callgrind_annotate {shape}.head")

    def two(shape: str) -> str:
        return f"two {(folder / f'{shape}.base').stat().st_size / 1e6:.0f} MB profiles"

    yield Row(f"`diff`, {two('small')}", annotate("small"), diff("small"), "2×")
    large = "5×, half the memory"
    yield Row(f"`diff`, {two('lines')} with lines", annotate("lines"), diff("lines"), large)
    yield Row(f"`diff`, {two('wide')} with many functions", annotate("wide"), diff("wide"), large)
    baseline, ours = annotate("compiler"), diff("compiler")
    yield Row(f"`diff`, {two('compiler')} with caches", baseline, ours, large)
    yield Row("The same, as JSON", baseline, diff("compiler", "json"), large)
    yield Row("The same, as an HTML report", None, diff("compiler", "html"))
    work = f"`diff`, {two('joined')}, each {_JOINED} copies of those, beside our own time for one"
    yield Row(work, ours, diff("joined"), f"{1 / 12:.3f}×, the same memory")


def _make_profiles(folder: Path) -> None:
    for side, step in zip(_SIDES, ("1", "seen.count(value + 1)"), strict=True):
        (folder / f"{side}.cpp").write_text(_SOURCE % step)
        timed(f"g++ -E {side}.cpp -o {side}.ii", folder)
    for shape, (options, commands) in _SHAPES.items():
        for side, command in zip(_SIDES, commands, strict=True):
            if not (folder / f"{shape}.{side}").exists():
                valgrind = f"valgrind --tool=callgrind {options} --callgrind-out-file=draft"
                timed(f"{valgrind} {command}; mv draft {shape}.{side}", folder)
    for side in _SIDES:
        if not (folder / f"joined.{side}").exists():
            timed(f"cat {f'compiler.{side} ' * _JOINED} > draft; mv draft joined.{side}", folder)
        small = (folder / f"small.{side}").read_bytes()
        copies = (re.sub(rb"(?m)^c?fn=\(\d+\) ", rb"\g<0>m%d_" % copy, small) for copy in range(_RENAMED))
        (folder / f"wide.{side}").write_bytes(b"".join(copies))
