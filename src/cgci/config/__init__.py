"""cgci.toml. docs/configuration.md describes each key."""

from cgci.config.benchmark import Benchmark, Case, WallTime, is_under
from cgci.config.limits import Limit, Limits, default_limit
from cgci.config.project import FILE_NAME, MAX_BYTES, Config
from cgci.config.variables import HOST_VARIABLES, TOOLCHAIN_VARIABLES

__all__ = [
    "FILE_NAME",
    "HOST_VARIABLES",
    "MAX_BYTES",
    "TOOLCHAIN_VARIABLES",
    "Benchmark",
    "Case",
    "Config",
    "Limit",
    "Limits",
    "WallTime",
    "default_limit",
    "is_under",
]
