"""What a change did to each function. Comments and spacing do not count."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, cached_property

from cgci.languages.outline import SOURCE_SUFFIXES, Outline
from cgci.model.source import Change
from cgci.profiles import names

_PROSE = re.compile(
    r"(?i)\.(md|rst|adoc)$|^(docs?|\.github)/|(^|/)(readme|change|news|licen[cs]e|authors|\.git)[^/]*$"
)


@dataclass(frozen=True)
class Edit:
    lines: frozenset[int]  # the statements in head to point at; for a deletion, the next that ran
    ran: bool  # an edited line has instructions that were executed
    through: str | None = None  # the changed macro or constant, if the function's own text is the same


class FileDiff:
    def __init__(self, base: Outline, head: Outline) -> None:
        self.base, self.head = base, head
        self.removed: set[int] = set()
        self.added: set[int] = set()
        self._moves: dict[int, int] = {}
        old, new = _significant(base), _significant(head)
        old_numbers, new_numbers = list(old), list(new)
        old_text, new_text = list(old.values()), list(new.values())
        # Its junk rule misaligns braces, but without it a huge file takes minutes.
        matcher = SequenceMatcher(None, old_text, new_text, autojunk=len(new_text) > 5000)
        for kind, i, i_end, j, j_end in (
            matcher.get_opcodes() if old_text != new_text else [("equal", 0, len(old), 0, len(new))]
        ):
            targets = new_numbers[j:j_end] or new_numbers[j : j + 1] or [1]
            for offset, number in enumerate(old_numbers[i:i_end]):
                self._moves[number] = targets[min(offset, len(targets) - 1)]
            if "".join(old_text[i:i_end]) != "".join(new_text[j:j_end]) and kind != "equal":
                self.removed.update(old_numbers[i:i_end])
                self.added.update(new_numbers[j:j_end])
        self._known = list(self._moves)

    def head_line(self, base_line: int) -> int:
        at = bisect_right(self._known, base_line)
        return self._moves[self._known[at - 1]] if at else base_line


class Edits:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.head_paths = {old: new for new, old in change.paths.items()}
        self.diff = cache(self._diff)

    @property
    def other_files(self) -> list[str]:
        """Changed data and build files, for which untouched code may differ too."""
        paths = self.change.paths
        return sorted(
            path for path in paths if not path.endswith(SOURCE_SUFFIXES) and not _PROSE.search(path)
        )

    def to(self, file: str, name: str, base_lines: set[int], head_lines: set[int]) -> Edit | None:
        """The edit to the function that ran these lines, if there is one."""
        diff = self.diff(file)
        base_lines, head_lines = _within(diff.base, name, base_lines), _within(diff.head, name, head_lines)
        removed = _extent(diff.base, base_lines) & diff.removed
        extent = _extent(diff.head, head_lines)
        added = extent & diff.added
        if added or removed:
            lines = added or {diff.head_line(line) for line in removed}
            return Edit(
                _pointers(diff.head, lines, head_lines), bool(added & head_lines or removed & base_lines)
            )
        uses = {
            line: word for line in extent for word in diff.head.words(line) if word in self._changed_names
        }
        if ran := uses.keys() & head_lines:
            return Edit(frozenset(ran), True, uses[min(ran)])
        return Edit(frozenset(uses), False, uses[min(uses)]) if uses else None

    def adds(self, file: str, name: str, head_lines: set[int]) -> Edit | None:
        """The edit that wrote the function that ran these lines, if base has no such function."""
        diff = self.diff(file)
        head_lines = _within(diff.head, name, head_lines)
        function = diff.head.function_at(min(head_lines, default=0))
        is_new = function and all(other.name != function.name for other in diff.base.functions)
        return (
            Edit(_pointers(diff.head, head_lines, head_lines), True)
            if is_new and file in self.change.paths
            else None
        )

    def _diff(self, file: str) -> FileDiff:
        head = Outline(self.change.head.read(file))
        old_path = self.change.paths.get(file)
        return FileDiff(head if old_path is None else Outline(self.change.base.read(old_path)), head)

    @cached_property
    def _changed_names(self) -> set[str]:
        """Macros and constants whose meaning changed, and those nearby that are defined by them."""
        diffs = [self.diff(path) for path in self.change.paths if path.endswith(SOURCE_SUFFIXES)]
        changed = {
            name
            for diff in diffs
            for outline, lines in ((diff.base, diff.removed), (diff.head, diff.added))
            if lines
            for name, extent in outline.definitions
            if not lines.isdisjoint(extent)
        }
        mentions = [
            (name, {word for line in extent for word in diff.head.words(line)})
            for diff in diffs
            if changed and (diff.added or diff.removed)
            for name, extent in diff.head.definitions
        ]
        while more := {
            name for name, words in mentions if name not in changed and not words.isdisjoint(changed)
        }:
            changed |= more
        return changed


def _significant(outline: Outline) -> dict[int, str]:
    return {number: text for number, line in enumerate(outline.lines, 1) if (text := "".join(line.split()))}


def _pointers(outline: Outline, edited: set[int], ran: set[int]) -> frozenset[int]:
    statements, running = ({line for line in lines if outline.is_statement(line)} for lines in (edited, ran))
    following = sorted(running, key=lambda line: (line < min(edited), abs(line - min(edited))))
    return frozenset(statements & ran or statements or following[:1] or edited)


def _within(outline: Outline, name: str, lines: set[int]) -> set[int]:
    """Those in a function of this name, if any are. GCC may give inlined code a line of its caller's."""
    word = names.last_word(name)
    namesakes = [function for function in outline.functions if function.name == word]
    return {line for function in namesakes for line in lines if line in function.lines} or lines


def _extent(outline: Outline, lines: Iterable[int]) -> set[int]:
    """The lines, widened to the functions around them: an edit may leave no instruction of its own."""
    extent = set(lines)
    return extent.union(
        *(function.lines for function in outline.functions if not extent.isdisjoint(function.lines))
    )
