"""Formats the figures in a table of runs. For each run, a function has a cost, a change and a percentage."""

from decimal import Decimal

from cgci.profiles.table import Amount, TableRow
from cgci.report.document import Span
from cgci.report.runs.view import RunTableView

# The figures are named as `--show` spells them.
COST = "ircount"
CHANGE = "ircountdiff"
PERCENTAGE = "percentagediff"
ALL_FIGURES = (CHANGE, PERCENTAGE, COST)
HEADING_SUFFIXES = {CHANGE: " Δ", PERCENTAGE: " %", COST: ""}

_SMALLEST_RATIO_SHOWN = 11  # From +1,000% on, a ratio is easier to read than a percentage.
_SMALLEST_PERCENT_SHOWN = 0.0005  # Anything less would be rounded to 0.000%.


def figure_cell(view: RunTableView, row: TableRow, column: int, figure: str) -> Span:
    """Return one of a row's figures for the run in `column`. A run with no reference has only its cost."""
    reference = view.references[column]
    is_gap = view.table.columns[column].profile is None
    value = row.values[column]
    if figure == COST or reference is None:
        if value is None:
            return Span("gap" if is_gap else "unknown", tone="faint")
        return Span(f"≤{value:,}" if row.is_upper_bound else f"{value:,}")

    before = row.values[reference]
    if before is None or value is None or row.is_upper_bound:
        return Span("" if is_gap else "?", tone="faint")
    if value == before:
        return Span("0" if figure == CHANGE else "0.000%", tone="faint")
    is_function = bool(row.spellings)  # The row of totals has no spellings.
    if figure == CHANGE:
        text = f"{value - before:+,}"
    elif is_function and not row.spellings[column]:
        text = "gone"
    elif is_function and not row.spellings[reference]:
        text = "new"
    else:
        text = _relative_change(Decimal(before), Decimal(value))
    return Span(text, tone="bad" if value > before else "good")


def share_cell(value: Amount | None, total: Amount | None) -> Span:
    """Return a cost as a percentage of the total, or an empty cell if it has none."""
    if value is None or not total:
        return Span("")
    return Span(f"{100 * value / total:.3f}%")


def _relative_change(before: Decimal, after: Decimal) -> str:
    """Describe a change as a percentage that is never rounded to zero, or as a ratio if it is large."""
    if before == 0:
        return "from 0"
    if before > 0 and after >= _SMALLEST_RATIO_SHOWN * before:
        return f"{after / before:,.3f}x"
    percent = 100 * (after - before) / abs(before)
    if abs(percent) < _SMALLEST_PERCENT_SHOWN:
        return "+<0.001%" if percent > 0 else "-<0.001%"
    return f"{percent:+.3f}%"
