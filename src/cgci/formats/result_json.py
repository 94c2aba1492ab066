"""cgci's own result.json."""

from cgci.errors import CgciError
from cgci.formats import benchmarks
from cgci.formats.benchmarks import SIDES, Benchmarks, Measured
from cgci.formats.malformed import Malformed, quoted
from cgci.model.profile import Column, Function
from cgci.model.result import Result


def parse(data: bytes, wanted: str | None) -> list[Column]:
    try:
        result = Result.from_json(data)
    except CgciError as error:
        raise Malformed(error.problem.removeprefix("result.json is ").rstrip("."), error.remedy) from None
    found: Benchmarks = {}
    for benchmark in result.benchmarks:
        if benchmark.name in found:
            raise Malformed(f"two benchmarks are called {quoted(benchmark.name)}", "Measure again.")
        found[benchmark.name] = {
            side: Measured(
                totals, [(Function("", f.file, f.name), getattr(f, side) or {}) for f in benchmark.functions]
            )
            for side in SIDES
            if (totals := getattr(benchmark, side))
        }
    return benchmarks.columns(found, wanted)
