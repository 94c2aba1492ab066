"""Cut a file's diff down to the functions that were edited or blamed."""

from collections.abc import Collection
from difflib import SequenceMatcher
from functools import lru_cache

from cgci.languages.outline import Outline
from cgci.languages.registry import outline_file
from cgci.model.text import clip
from cgci.report.document import printable
from cgci.report.page.listings import ListedLine

_CONTEXT_LINES = 3  # At least this many lines are shown either side of an edit or a cause.
_MAX_FUNCTION_CONTEXT_LINES = 40  # A long function is shown only this far either side.
_MAX_LINE_LENGTH = 300
_MAX_LINES_FOR_EXACT_DIFF = 2000  # Without difflib's junk heuristic, a huge file takes minutes.


def excerpt(
    path: str, base: str, head: str, blamed: Collection[int], max_lines: int
) -> tuple[list[ListedLine], int]:
    """Return the lines to show of the diff between two texts, and how many more there was no room for.

    `blamed` are line numbers in head. A *row* is a position in the whole diff.
    """
    lines, outline = _diff(path, base, head)
    row_of_head_line = {line.head_number: row for row, line in enumerate(lines)}

    def rows_around(row: int) -> range:
        """Return the rows near `row`, extended to the whole of the function that it is in."""
        first, last = row - _CONTEXT_LINES, row + _CONTEXT_LINES
        # A removed line has no number in head, so the next line that has one stands in for it.
        nearby = (line.head_number for line in lines[row : row + _MAX_FUNCTION_CONTEXT_LINES])
        if function := outline.function_at(next(filter(None, nearby), 0)):
            start = row_of_head_line.get(function.lines[0], row)
            end = row_of_head_line.get(function.lines[-1], row)
            first = min(first, max(start, row - _MAX_FUNCTION_CONTEXT_LINES))
            last = max(last, min(end, row + _MAX_FUNCTION_CONTEXT_LINES))
        return range(max(first, 0), min(last + 1, len(lines)))

    cause_rows = [row_of_head_line[number] for number in blamed if number in row_of_head_line]
    edited_rows = [row for row, line in enumerate(lines) if None in line.numbers]
    # Causes come first, so that they are never what is left out.
    context = [row for centre in cause_rows + edited_rows[:max_lines] for row in rows_around(centre)]
    wanted = list(dict.fromkeys(context + edited_rows))
    shown = []
    for row in sorted(wanted[:max_lines]):
        text = clip(printable(lines[row].text or ""), _MAX_LINE_LENGTH)
        shown.append(ListedLine(lines[row].numbers, text, is_cause=row in cause_rows))
    return shown, len(wanted) - len(shown)


@lru_cache(maxsize=64)  # Every benchmark asks for the same files.
def _diff(path: str, base: str, head: str) -> tuple[list[ListedLine], Outline]:
    """Return every line of the two texts in the order of a unified diff, and the outline of head."""
    old, new = _split_lines(base), _split_lines(head)
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > _MAX_LINES_FOR_EXACT_DIFF)
    lines = []
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_indices, new_indices = range(old_start, old_end), range(new_start, new_end)
        if kind == "equal":
            pairs = zip(old_indices, new_indices, strict=True)
            lines += [ListedLine((i + 1, j + 1), new[j]) for i, j in pairs]
        else:
            lines += [ListedLine((i + 1, None), old[i]) for i in old_indices]
            lines += [ListedLine((None, j + 1), new[j]) for j in new_indices]
    return lines, outline_file(head, path)


def _split_lines(text: str) -> list[str]:
    """Split the text as a compiler does. Unlike `str.splitlines`, that starts no line at a form feed."""
    return text.removesuffix("\n").split("\n") if text else []
