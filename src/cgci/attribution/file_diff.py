"""The lines of one file that a change added and removed. Comments and spacing do not count."""

from bisect import bisect_right
from difflib import SequenceMatcher

from cgci.languages.outline import Outline

# difflib's junk rule misaligns braces, but without it a file of more lines than this can take minutes.
_MOST_LINES_WITHOUT_JUNK_RULE = 5000


class FileDiff:
    """Holds a file's outline on each side, the lines `removed` from base and the lines `added` in head."""

    def __init__(self, base: Outline, head: Outline) -> None:
        self.base, self.head = base, head
        self.removed: set[int] = set()
        self.added: set[int] = set()
        self._head_lines: dict[int, int] = {}  # for each significant line of base
        old, new = base.significant_text(), head.significant_text()
        old_numbers, new_numbers = list(old), list(new)
        old_text, new_text = list(old.values()), list(new.values())
        for old_block, new_block in _aligned_blocks(old_text, new_text):
            # Lines that were only deleted lead to the line after them, or failing that to the first.
            targets = new_numbers[new_block] or new_numbers[new_block.start : new_block.start + 1] or [1]
            for offset, number in enumerate(old_numbers[old_block]):
                self._head_lines[number] = targets[min(offset, len(targets) - 1)]
            # The text is joined, so that wrapping it differently is no edit.
            if "".join(old_text[old_block]) != "".join(new_text[new_block]):
                self.removed.update(old_numbers[old_block])
                self.added.update(new_numbers[new_block])
        self._base_lines = list(self._head_lines)

    def head_line(self, base_line: int) -> int:
        """Return where a line of base stands in head. A blank one goes with the line of code before it."""
        index = bisect_right(self._base_lines, base_line)
        return self._head_lines[self._base_lines[index - 1]] if index else base_line


def _aligned_blocks(old: list[str], new: list[str]) -> list[tuple[slice, slice]]:
    """Cut two lists of lines into pairs of blocks, in each of which `new` keeps or replaces `old`."""
    if old == new:
        return [(slice(0, len(old)), slice(0, len(new)))]
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > _MOST_LINES_WITHOUT_JUNK_RULE)
    return [
        (slice(old_start, old_end), slice(new_start, new_end))
        for _, old_start, old_end, new_start, new_end in matcher.get_opcodes()
    ]
