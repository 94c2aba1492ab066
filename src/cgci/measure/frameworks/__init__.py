"""Benchmark frameworks that set their own number of iterations, and how cgci takes that over."""

from cgci.config import Case
from cgci.measure.frameworks.criterion import Criterion
from cgci.measure.frameworks.framework import Framework
from cgci.measure.frameworks.google import GoogleBenchmark

FRAMEWORKS: dict[str, Framework] = {
    framework.key: framework for framework in (GoogleBenchmark(), Criterion())
}


def for_case(case: Case) -> Framework:
    """Return the framework that runs `case`."""
    return FRAMEWORKS[str(case.framework)]
