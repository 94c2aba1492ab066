"""cgci.toml. docs/configuration.md describes each key."""

from cgci.config.benchmark import Benchmark, Case, WallTime, is_under
from cgci.config.limits import DEFAULT_LIMITS, Limit
from cgci.config.project import FILE_NAME, MAX_BYTES, Config
from cgci.config.variables import HOST_VARIABLES, TOOLCHAIN_VARIABLES

__all__ = [
    "DEFAULT_LIMITS",
    "FILE_NAME",
    "HOST_VARIABLES",
    "MAX_BYTES",
    "TOOLCHAIN_VARIABLES",
    "Benchmark",
    "Case",
    "Config",
    "Limit",
    "WallTime",
    "is_under",
]
