"""What valgrind counts, and what cgci derives from it."""

from collections.abc import Mapping

INSTRUCTIONS = "Ir"
CYCLES = "cycles"
COUNTED = {
    "Ir": "instructions",
    "I1mr": "L1 instruction misses",
    "ILmr": "last-level instruction misses",
    "Dr": "reads",
    "D1mr": "L1 read misses",
    "DLmr": "last-level read misses",
    "Dw": "writes",
    "D1mw": "L1 write misses",
    "DLmw": "last-level write misses",
    "Bc": "conditional branches",
    "Bcm": "mispredicted conditional branches",
    "Bi": "indirect branches",
    "Bim": "mispredicted indirect branches",
}
# An access costs 1 cycle from L1, 5 from the last level and 35 from RAM. These are the steps between them.
FETCH_CYCLES = {"I1mr": 4, "ILmr": 30}
CYCLE_WEIGHTS = {"Ir": 1, "Dr": 1, "Dw": 1, "D1mr": 4, "D1mw": 4, "DLmr": 30, "DLmw": 30, **FETCH_CYCLES}


def weighted(costs: Mapping[str, int], weights: Mapping[str, int]) -> int:
    return sum(costs[event] * weight for event, weight in weights.items())


def describe(event: str) -> str:
    return "estimated cycles" if event == CYCLES else COUNTED.get(event, event)
