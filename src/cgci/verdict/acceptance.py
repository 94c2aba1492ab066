"""Read and write the `cgci-accept` lines by which a regression is accepted on purpose."""

import math
import re

from cgci.config import Config
from cgci.model.result import Acceptance, BenchmarkResult

_PLACEHOLDER = "<reason>"
_LINE = re.compile(r"^[ \t`]*(?:[-*] +`?)?cgci-accept:[ \t]*([^\n]{0,1000})", re.MULTILINE | re.IGNORECASE)
_TERMS = re.compile(r"(?P<name>.+?) up to \+?(?P<ceiling>\d{1,9}(?:\.\d+)?) ?%[ :,-]*(?P<reason>.*)")
# A pull request template may show the line in a comment.
_HTML_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)


def line_to_accept(benchmark: BenchmarkResult) -> str:
    """Return the line that would accept a benchmark's regression.

    For wall time it names the top of the interval, because the next run will not give the same figure.
    """
    ceiling = benchmark.excess or 0
    if benchmark.time and benchmark.time.is_over_limit:
        ceiling = max(ceiling, benchmark.time.change.high)
    return f"cgci-accept: {benchmark.name} up to {math.floor(ceiling) + 1}%: {_PLACEHOLDER}"


def read_acceptances(texts: list[str], config: Config) -> tuple[dict[str, Acceptance], list[str]]:
    """Return each benchmark's last acceptance in the texts, and a note for each line that has no effect."""
    acceptances, notes = {}, []
    known = {" ".join(benchmark.name.split()): benchmark.name for benchmark in config.benchmarks}
    for line in _LINE.findall("\n".join(_HTML_COMMENT.sub("", text) for text in texts)):
        line = " ".join(line.replace("`", "").split())
        terms = _TERMS.fullmatch(line)
        if not terms:
            fault = "write it as `cgci-accept: NAME up to 5%: REASON`"
        elif terms["name"] not in known:
            fault = "no benchmark has that name"
        elif terms["reason"] in ("", _PLACEHOLDER):
            fault = "it gives no reason"
        else:
            acceptance = Acceptance(ceiling=float(terms["ceiling"]), reason=terms["reason"])
            acceptances[known[terms["name"]]] = acceptance
            continue
        notes.append(f"The line `cgci-accept: {line}` was ignored: {fault}.")
    return acceptances, notes
