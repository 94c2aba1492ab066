"""The native pass: time base and head in turn, once all counting has ended."""

from cgci.measure.runner import Runner
from cgci.model.result import BenchmarkResult


async def add_wall_time(pairs: list[tuple[Runner, Runner, BenchmarkResult]]) -> None:
    """Base's runner, head's, and the result to update. Those that do not ask for time are left alone."""
