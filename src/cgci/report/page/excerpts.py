"""A file's diff, cut down to the functions that were edited or blamed."""

from collections.abc import Collection
from difflib import SequenceMatcher
from functools import lru_cache

from cgci.languages.outline import Outline
from cgci.languages.registry import outline_file
from cgci.model.text import clip
from cgci.report.document import printable
from cgci.report.page.lines import Line

_CONTEXT = 3
_REACH = 40  # lines of a long function, either way
_WIDTH = 300


def excerpt(base: str, head: str, blamed: Collection[int], room: int) -> tuple[list[Line], int]:
    """The lines, and how many more there was no room for. `blamed` are lines in head."""
    lines, outline = _diff(base, head)
    rows = {line.numbers[1]: row for row, line in enumerate(lines)}

    def around(row: int) -> range:
        first, last = row - _CONTEXT, row + _CONTEXT
        nearby = (line.numbers[1] for line in lines[row : row + _REACH])
        if function := outline.function_at(next(filter(None, nearby), 0)):
            first = min(first, max(rows.get(function.lines[0], row), row - _REACH))
            last = max(last, min(rows.get(function.lines[-1], row), row + _REACH))
        return range(max(first, 0), min(last + 1, len(lines)))

    causes = [rows[number] for number in blamed if number in rows]
    edits = [row for row, line in enumerate(lines) if None in line.numbers]
    # Causes come first, so that they are never what is left out.
    wanted = list(dict.fromkeys([*(row for focus in causes + edits[:room] for row in around(focus)), *edits]))
    shown = [
        Line(lines[row].numbers, clip(printable(lines[row].text or ""), _WIDTH), row in causes)
        for row in sorted(wanted[:room])
    ]
    return shown, len(wanted) - len(shown)


@lru_cache(maxsize=64)  # every benchmark asks for the same files
def _diff(base: str, head: str) -> tuple[list[Line], Outline]:
    # Not splitlines: a compiler starts no line at a form feed.
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (base, head))
    lines = []
    # Without its junk rule, a huge file takes minutes.
    for kind, i, i_end, j, j_end in SequenceMatcher(None, old, new, autojunk=len(new) > 2000).get_opcodes():
        if kind == "equal":
            lines += [Line((i + k + 1, j + k + 1), new[j + k]) for k in range(j_end - j)]
        else:
            lines += [Line((k + 1, None), old[k]) for k in range(i, i_end)]
            lines += [Line((None, k + 1), new[k]) for k in range(j, j_end)]
    return lines, outline_file(head)
