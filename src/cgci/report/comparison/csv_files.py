"""The CSV files of a comparison. docs/formats.md describes their columns."""

from collections.abc import Mapping

from cgci.model import metrics
from cgci.model.events import INSTRUCTIONS
from cgci.model.result import BenchmarkResult, Result
from cgci.report.render.spreadsheet import Cell, write

_STATISTICS = ("median", "mean", "stdev")


def summary(result: Result) -> str:
    """Return summary.csv, which has a row for each benchmark and metric."""
    extras = [_extra_columns(benchmark) for benchmark in result.benchmarks]
    columns = list(dict.fromkeys(column for cells in extras for column in cells))
    rows: list[list[Cell]] = []
    for benchmark, cells in zip(result.benchmarks, extras, strict=True):
        for event in benchmark.head or [INSTRUCTIONS]:
            base, head, delta = _compared(benchmark.base, benchmark.head, event)
            percent = _rounded(100 * delta / base) if base and delta is not None else None
            rows.append([benchmark.name, benchmark.verdict.value, event, base, head, delta, percent])
            rows[-1] += map(cells.get, columns)
    return write(["benchmark", "verdict", "event", "base", "head", "delta", "percent", *columns], rows)


def _extra_columns(benchmark: BenchmarkResult) -> dict[str, Cell]:
    """Return the iterations and the wall time. They are columns, since a row holds only whole counts."""
    cells: dict[str, Cell] = {"iterations": benchmark.iterations} if benchmark.iterations else {}
    if time := benchmark.time:
        cells |= {"pace": time.pace.value, "runs": len(time.head.seconds)}
        cells |= {f"time_{name}": _rounded(value) for name, value in time.change}
        for side, times in (("base", time.base), ("head", time.head)):
            cells |= {f"{side}_{name}_seconds": _rounded(getattr(times, name)) for name in _STATISTICS}
            cells[f"{side}_peak_bytes"] = times.peak_memory
    return cells


def _rounded(value: float) -> float:
    return float(f"{value:.6g}")


def functions(result: Result) -> str:
    """Return functions.csv, which has a row for each benchmark and function."""
    keys = dict.fromkeys(key for benchmark in result.benchmarks for key in benchmark.head or ())
    events = [key for key in keys if metrics.named(key).adds_up] or [INSTRUCTIONS]
    columns = [f"{side}_{event}" for event in events for side in ("base", "head", "delta")]
    rows = (
        [b.name, f.name, f.file, *(cell for event in events for cell in _compared(f.base, f.head, event))]
        for b in result.benchmarks
        for f in b.functions
    )
    return write(["benchmark", "function", "file", *columns], rows)


def _compared(
    base: Mapping[str, int] | None, head: Mapping[str, int] | None, event: str
) -> tuple[int | None, int | None, int | None]:
    """Return base's value, head's and the difference, each None where it is unknown."""
    before, after = (base or {}).get(event), (head or {}).get(event)
    return before, after, None if before is None or after is None else after - before
