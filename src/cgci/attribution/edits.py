"""What a change did to each function. Comments and spacing do not count."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from cgci.attribution.file_diff import FileDiff
from cgci.attribution.source_profile import SourceFunction
from cgci.languages.outline import Outline
from cgci.languages.registry import SOURCE_SUFFIXES, outline_file
from cgci.model.source import Change
from cgci.profiles import names

_DOCUMENTATION = re.compile(
    r"(?i)\.(md|rst|adoc)$|^(docs?|\.github)/|(^|/)(readme|change|news|licen[cs]e|authors|\.git)[^/]*$"
)


@dataclass(frozen=True, kw_only=True)
class Edit:
    """Says where a change touched one function."""

    lines: frozenset[int]  # the statements in head to point at; for a deletion, the next that ran
    ran: bool  # whether an edited line has instructions that were executed
    through: str | None = None  # the changed macro or constant, if the function's own text is the same


class Edits:
    """Finds a change's edits. Files go by their paths in head, and each is read when first needed."""

    def __init__(self, change: Change) -> None:
        self.change = change
        self.head_paths = {old: new for new, old in change.paths.items()}
        self.diff = cache(self._diff)

    @property
    def other_files(self) -> list[str]:
        """Return the changed data and build files, for which untouched code may differ too."""
        not_source = (path for path in self.change.paths if not path.endswith(SOURCE_SUFFIXES))
        return sorted(path for path in not_source if not _DOCUMENTATION.search(path))

    def find_edit(
        self, function: SourceFunction, *, base_lines: set[int], head_lines: set[int]
    ) -> Edit | None:
        """Return the edit to a function that ran these lines, if there is one."""
        diff = self.diff(function.file)
        base_lines = _without_stray_lines(diff.base, function, base_lines)
        head_lines = _without_stray_lines(diff.head, function, head_lines)
        head_extent = _widen_to_functions(diff.head, head_lines)
        removed = _widen_to_functions(diff.base, base_lines) & diff.removed
        added = head_extent & diff.added
        if not added and not removed:
            return self._edit_through_constant(diff.head, head_extent, ran=head_lines)
        edited = added or {diff.head_line(line) for line in removed}
        return Edit(
            lines=_lines_to_point_at(diff.head, edited, ran=head_lines),
            ran=bool(added & head_lines or removed & base_lines),
        )

    def find_addition(self, function: SourceFunction, head_lines: set[int]) -> Edit | None:
        """Return the edit that wrote a function that ran these lines, if base has no such function."""
        if function.file not in self.change.paths:
            return None
        diff = self.diff(function.file)
        head_lines = _without_stray_lines(diff.head, function, head_lines)
        definition = diff.head.function_at(min(head_lines, default=0))
        if not definition or any(other.name == definition.name for other in diff.base.functions):
            return None
        return Edit(lines=_lines_to_point_at(diff.head, head_lines, ran=head_lines), ran=True)

    def _diff(self, file: str) -> FileDiff:
        head = outline_file(self.change.head.read(file), file)
        base_file = self.change.paths.get(file)
        base = head if base_file is None else outline_file(self.change.base.read(base_file), base_file)
        return FileDiff(base, head)

    def _edit_through_constant(self, outline: Outline, lines: set[int], ran: set[int]) -> Edit | None:
        """Return an edit at those of these lines that use a changed macro or constant, if any do."""
        uses = {
            line: word for line in lines for word in outline.words(line) if word in self._changed_constants
        }
        if not uses:
            return None
        uses_that_ran = uses.keys() & ran
        shown = frozenset(uses_that_ran or uses)
        return Edit(lines=shown, ran=bool(uses_that_ran), through=uses[min(shown)])

    @cached_property
    def _changed_constants(self) -> set[str]:
        """Return the macros and constants that were edited, and those in edited files that depend on them."""
        diffs = [self.diff(path) for path in self.change.paths if path.endswith(SOURCE_SUFFIXES)]
        changed: set[str] = set()
        for diff in diffs:
            changed |= _constants_on(diff.base, diff.removed) | _constants_on(diff.head, diff.added)
        if not changed:
            return changed
        edited_outlines = [diff.head for diff in diffs if diff.added or diff.removed]
        definitions = [definition for outline in edited_outlines for definition in _constant_words(outline)]
        while True:
            dependants = {name for name, words in definitions if not words.isdisjoint(changed)}
            if dependants <= changed:
                return changed
            changed |= dependants


def _constants_on(outline: Outline, lines: set[int]) -> set[str]:
    """Return the names of the constants whose definitions include any of these lines."""
    if not lines:  # The file need not be searched.
        return set()
    return {constant.name for constant in outline.constants if not lines.isdisjoint(constant.lines)}


def _constant_words(outline: Outline) -> Iterator[tuple[str, set[str]]]:
    """Yield each constant's name, with the words of its definition."""
    for constant in outline.constants:
        yield constant.name, {word for line in constant.lines for word in outline.words(line)}


def _lines_to_point_at(outline: Outline, edited: set[int], ran: set[int]) -> frozenset[int]:
    """Return the edited statements, preferring those that ran. With none, return the next that ran."""
    statements = {line for line in edited if outline.is_statement(line)}
    if statements:
        return frozenset(statements & ran or statements)
    statements_that_ran = [line for line in ran if outline.is_statement(line)]
    if not statements_that_ran:
        return frozenset(edited)
    first_edited = min(edited)
    following = [line for line in statements_that_ran if line >= first_edited]
    return frozenset({min(following) if following else max(statements_that_ran)})


def _without_stray_lines(outline: Outline, function: SourceFunction, lines: set[int]) -> set[int]:
    """Return the lines that are in a definition of the function's name, or all of them if none is.

    GCC may give inlined code a line of its caller's."""
    name = names.last_word(function.name)
    definitions = [definition for definition in outline.functions if definition.name == name]
    return {line for definition in definitions for line in lines if line in definition.lines} or lines


def _widen_to_functions(outline: Outline, lines: set[int]) -> set[int]:
    """Return the lines with the whole functions around them: an edit may leave no instruction of its own."""
    widened = set(lines)
    for function in outline.functions:
        if not lines.isdisjoint(function.lines):
            widened.update(function.lines)
    return widened
