"""Reads cgci's own result.json."""

from cgci.errors import CgciError
from cgci.formats.malformed import Malformed, quoted
from cgci.formats.tables.benchmarks import SIDE_NAMES, CostsByBenchmark, ExportedCosts, base_and_head
from cgci.model.profile import Column, Function
from cgci.model.result import BenchmarkResult, Result


def parse(data: bytes, wanted: str | None) -> list[Column]:
    """Return the runs of base and head, for the `wanted` benchmark or for all of them."""
    try:
        result = Result.from_json(data)
    except CgciError as error:
        raise Malformed(error.problem.removeprefix("result.json is ").rstrip("."), error.remedy) from None
    benchmarks: CostsByBenchmark = {}
    for benchmark in result.benchmarks:
        if benchmark.name in benchmarks:
            raise Malformed(f"two benchmarks are called {quoted(benchmark.name)}", "Measure again.")
        benchmarks[benchmark.name] = _measured_sides(benchmark)
    return base_and_head(benchmarks, wanted)


def _measured_sides(benchmark: BenchmarkResult) -> dict[str, ExportedCosts]:
    """Return the costs of each side that has totals, by the side's name."""
    sides = {}
    for side in SIDE_NAMES:
        if totals := getattr(benchmark, side):
            functions = [
                (Function("", function.file, function.name), getattr(function, side) or {})
                for function in benchmark.functions
            ]
            sides[side] = ExportedCosts(totals, functions)
    return sides
