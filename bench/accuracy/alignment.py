"""Harmless edits that move a tight loop's code and data, in the programs of programs/loops/."""

from dataclasses import replace

from cases import Case, Program
from harmless import Editor
from languages import C

# At -O2, gcc starts functions and most loops on a multiple of 16 bytes. At -O1 they start anywhere.
_UNALIGNED = replace(C, name="C, -O1", build=C.build.replace("-O2", "-O1"))
# Padding before an inner loop would be executed, and would change with its place. So nested loops get -O1.
LOOPS = [
    *(Program(name, f"loops/{name}.c", C) for name in ("sum", "scan", "machine", "calls")),
    *(Program(name, f"loops/{name}.c", _UNALIGNED) for name in ("search", "matrix", "copy", "words")),
]

# Each hot function has this line before its loop. It never holds, so its body can grow at no cost.
_COLD_LINE = "  if (tracing) trace[0] = 1;"
# A store takes 7 bytes on x86-64, so a run of sizes reaches every place in a cache line.
_STORES = [*range(2, 30), 41, 59, 83, 150, 290, 580]
_BOTH = [(before, inside) for before in (3, 8, 21) for inside in (2, 5, 7, 12)]
_BYTES = [48, 112, 272, 528, 1040, 2064, 3088, 4048]


def alignment_cases(program: Program) -> list[Case]:
    """Return the edits that move code."""
    source = program.source
    if source.count(_COLD_LINE) != 1:
        raise SystemExit(f"{program.file} must have the line `{_COLD_LINE.strip()}` once.")
    sources = {f"{n} cold stores in the hot function": _inside(source, n) for n in _STORES}
    sources |= {f"an unused function of {n} stores": _before(source, n) for n in _STORES}
    sources |= {f"{m} stores before and {n} inside": _inside(_before(source, m), n) for m, n in _BOTH}
    edit = Editor(program.language, source)
    for turn in range(1, 4):
        sources[f"functions rotated by {turn}"] = edit.reorder(edit.places[turn:] + edit.places[:turn])
    return [Case(name, edited) for name, edited in sources.items()]


def data_cases(program: Program) -> list[Case]:
    """Return the edits that move static data and strings."""
    edit = Editor(program.language, program.source)
    strings = [Case(f"{size} bytes of unused strings", edit.unused_strings(size, 1)) for size in _BYTES]
    return strings + [Case(f"{size} bytes of unused data", edit.unused_data(size, 1)) for size in _BYTES]


def _stores(count: int) -> str:
    return "".join(f"    trace[{n % 256}] = {n % 100};\n" for n in range(count))


def _inside(source: str, count: int) -> str:
    return source.replace(_COLD_LINE, f"  if (tracing) {{\n{_stores(count)}  }}")


def _before(source: str, count: int) -> str:
    return source.replace("\nAPART ", f"\nvoid dump_trace(void) {{\n{_stores(count)}}}\n\nAPART ", 1)
