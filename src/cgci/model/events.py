"""The events that valgrind counts, and the estimate of cycles that cgci derives from them."""

INSTRUCTIONS = "Ir"
CYCLES = "cycles"
COUNTED = {
    INSTRUCTIONS: "instructions",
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
DATA_CYCLES = {"Dr": 1, "Dw": 1, "D1mr": 4, "D1mw": 4, "DLmr": 30, "DLmw": 30}
CYCLE_WEIGHTS = {INSTRUCTIONS: 1, **DATA_CYCLES, **FETCH_CYCLES}


def describe(event: str) -> str:
    """Return the plural noun by which a report calls an event. Another profiler's event keeps its name."""
    return "estimated cycles" if event == CYCLES else COUNTED.get(event, event)
