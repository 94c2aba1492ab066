"""The study's figures, as Markdown."""

from collections.abc import Callable
from typing import Any

from outcomes import Outcome

Columns = dict[str, Callable[[list[Any]], object]]


def _exact_among_same_code(group: list[Outcome]) -> str:
    exact = [outcome.exact for outcome in group if outcome.same_code]
    return f"{sum(exact)} of {len(exact)}"


def span(values: list[float], style: str) -> str:
    return "–".join(dict.fromkeys(format(value, style) for value in (min(values), max(values))))


_HARMLESS: Columns = {
    "Harmless changes": len,
    "False verdicts": lambda group: sum(o.wrong for o in group),
    "Noisy": lambda group: sum(o.verdict == "noisy" for o in group),
    "Exact zeros": lambda group: sum(o.difference == 0 for o in group),
    "Largest difference": lambda group: f"{max(abs(o.difference) for o in group):.4f}%",
    "Same code, exact": _exact_among_same_code,
}
_PLANTED: Columns = {
    "Planted regressions": len,
    "Caught": lambda group: sum(not o.wrong for o in group),
    "Under 3%": lambda group: sum(o.true_size < 3 for o in group),
    "Cycles only": lambda group: sum(o.case.event != "Ir" for o in group),
    "True size": lambda group: span([o.true_size for o in group], ".1f") + "%",
    "Largest error, points": lambda group: f"{max(abs(o.difference - o.true_size) for o in group):.2f}",
    "Samples": lambda group: span([o.result["draws"] for o in group], "d"),
}


def tables(outcomes: list[Outcome]) -> str:
    harmless = [outcome for outcome in outcomes if not outcome.case.event]
    planted = [outcome for outcome in outcomes if outcome.case.event]
    return "\n\n".join(_table(*part) for part in [(harmless, _HARMLESS), (planted, _PLANTED)] if part[0])


def _table(outcomes: list[Outcome], columns: Columns) -> str:
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(f"{outcome.program.name} ({outcome.program.language.name})", []).append(outcome)
    return table("Program", groups, columns)


def table(heading: str, groups: dict[str, list[Any]], columns: Columns) -> str:
    """Return a table with a row for each group, and one for them all."""
    groups = groups | {"**All**": [member for group in groups.values() for member in group]}
    rows = [[heading, *columns], ["---", *["--:"] * len(columns)]]
    rows += [[name, *(str(cell(group)) for cell in columns.values())] for name, group in groups.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def line(outcome: Outcome) -> str:
    result = outcome.result
    facts = [outcome.verdict, f"{outcome.difference:+.4f}%", f"samples {result['draws']}"]
    if outcome.true_size is not None:
        facts.append(f"true size {outcome.true_size:+.2f}%")
    if result["event"] != "Ir":
        facts.append(f"decided by {result['event']}")
    if result["output_changed"] or not outcome.same_output:
        facts.append("output changed")
    if result["error"]:
        facts.append(result["error"])
    return f"{outcome.program.name}, {outcome.case.name}: {', '.join(facts)}"
