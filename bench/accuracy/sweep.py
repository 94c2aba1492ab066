"""Move a program's stack and strings through a whole page, with and without a regression."""

from cases import Case, Program
from harmless import Editor
from planted import planted_cases

# strcmp is slower only in the last 128 bytes of a page, which a few chosen sizes would step over.
_SIZES = range(128, 4097, 128)


def sweep_cases(program: Program) -> list[Case]:
    (planted,) = planted_cases(program)
    same, slower = (Editor(program.language, source) for source in (program.source, planted.source))
    middle = same.places[len(same.places) // 2]
    cases = []
    for size in _SIZES:
        frame = f"{size} more bytes of stack"
        cases += [
            Case(f"{size} bytes of unused strings", same.unused_strings(size, middle)),
            Case(frame, same.larger_frame(size, "run")),
            Case(f"{planted.name}, with {frame}", slower.larger_frame(size, "run"), planted.event),
        ]
    return cases
