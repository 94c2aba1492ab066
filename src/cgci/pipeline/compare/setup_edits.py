"""Say what a change does by editing `build`, a benchmark's settings or the harness.

Both sides are measured with head's version of those, so the comparison itself cannot show it.
"""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from cgci.config import Benchmark, Config
from cgci.git import trees
from cgci.git.repository import Repository
from cgci.measure.benchmark_command import BenchmarkCommand
from cgci.measure.building import build
from cgci.measure.cache.store import digest
from cgci.measure.measurement import Measurement
from cgci.measure.plan import Method
from cgci.measure.runner import Runner
from cgci.measure.session import Session, Tree
from cgci.measure.suite.discovery import discover
from cgci.model.metrics import INSTRUCTIONS
from cgci.model.sides import Sides
from cgci.pipeline.compare.matching import Match
from cgci.pipeline.session import harness_digests, origin_digest
from cgci.report import numbers
from cgci.verdict import measuring, rule_changes, validity
from cgci.verdict.measuring import FirstRun, Subject
from cgci.verdict.refusal import Refusal

_MOST_LISTED = 8


@dataclass(frozen=True)
class _Version:
    """One benchmark in one built tree of base."""

    tree: Tree
    subject: Subject
    benchmark: Benchmark


@dataclass(frozen=True, kw_only=True)
class SetupEdits:
    """Measures base once more as it stood, and sets that beside the base of the comparison."""

    session: Session
    repository: Repository
    base_commit: str
    base_tree: Tree  # It was built with head's configuration and harness.
    base_origin: str | None
    configs: Sides[Config]
    harness_files: Sequence[str]  # Those that the change edits.

    async def notes(self, matches: Sequence[Match]) -> list[str]:
        """Return a note on the edits, if there are any. No error in measuring gets past this."""
        is_build_edited = (self.configs.base.build or "").split() != (self.configs.head.build or "").split()
        settings = rule_changes.edited_settings(*self.configs)
        edits = ["`build`"] if is_build_edited else []
        edits += (
            f"{_listed(_as_code(keys))} of {_listed(_as_code(names))}" for keys, names in settings.items()
        )
        if self.harness_files:
            edits.append(f"the harness ({_listed(_as_code(self.harness_files))})")
        if not edits:
            return []
        note = (
            f"This change edits {_listed(edits)}. Both sides were measured with the new version, "
            "so the verdicts leave that edit out."
        )
        edited = {name for names in settings.values() for name in names}
        affects_all = is_build_edited or self.harness_files
        with suppress(Exception):
            counts = await self._counts([m for m in matches if affects_all or m.declared.name in edited])
            note = f"{note} {_effects(counts)}".strip()
        return [note]

    async def _counts(self, matches: Sequence[Match]) -> dict[str, Sides[float]]:
        """Return base's instructions without and with the edits, for each benchmark that has both."""
        earlier = self.configs.base
        counterparts = {m.declared.name: earlier.counterpart(m.declared) for m in matches}
        matches = [m for m in matches if counterparts[m.declared.name] and not isinstance(m.base, Refusal)]
        if not matches:
            return {}
        earlier = earlier.having({b.name: b for b in counterparts.values() if b}.values())
        tree = self.session.new_tree("unedited-base")
        checkout = trees.check_out(self.repository, self.base_commit, tree.root)
        origin = origin_digest(self.base_commit, harness_digests(earlier, checkout))
        if earlier.build != self.configs.head.build:
            origin = digest([origin, earlier.build])  # The cache's fingerprint has head's command.
        await build(self.session, tree, earlier)
        suite = await discover(self.session, tree, earlier)

        versions = {}
        for match in matches:
            declared = counterparts[match.declared.name]
            assert declared and isinstance(match.base, Benchmark)
            name = declared.name + match.base.name.removeprefix(match.declared.name)
            expansion = suite[declared.name]
            found = [b for b in expansion if b.name == name] if isinstance(expansion, list) else []
            if len(found) == 1:
                limits = self.configs.head.limits_for(match.declared)
                before = Subject(origin=origin, declared=declared, name=name, limits=limits)
                after = Subject(
                    origin=self.base_origin, declared=match.declared, name=match.base.name, limits=limits
                )
                versions[match.head.name] = Sides(
                    _Version(tree, before, found[0]), _Version(self.base_tree, after, match.base)
                )
        counts = await asyncio.gather(*map(self._count_both, versions.values()))
        return {name: both for name, both in zip(versions, counts, strict=True) if both}

    async def _count_both(self, versions: Sides[_Version]) -> Sides[float] | None:
        """Return the instructions of both versions, for one iteration if they are a framework's case."""
        before, after = await asyncio.gather(*map(self._measure, versions))
        if not (before and after) or (before.iterations is None) != (after.iterations is None):
            return None
        if before.iterations is None:
            checked = validity.check_revisions([before, after], versions.head.subject.limits)
            if any(isinstance(one, Refusal) for one in checked):
                return None
        return Sides(before, after).map(lambda one: one.totals[INSTRUCTIONS.key] / (one.iterations or 1))

    async def _measure(self, version: _Version) -> Measurement | None:
        runner = Runner(BenchmarkCommand(self.session, version.tree, version.benchmark, "edits"))
        first = await measuring.measure(version.subject, runner, Method())
        runner.remove_folders()
        return first.measurement if isinstance(first, FirstRun) else None


def _effects(counts: Mapping[str, Sides[float]]) -> str:
    """Return a sentence on the changes in instructions, the largest first."""
    moved = [name for name, both in counts.items() if both.base != both.head]
    if not moved:
        return (
            f"By itself, it leaves the instructions of {_listed(_as_code(list(counts)))} as they were."
            if counts
            else ""
        )
    moved.sort(key=lambda name: max(counts[name]) / min(counts[name]), reverse=True)
    changes = [f"`{name}` by {numbers.change(*counts[name])}" for name in moved]
    return f"By itself, it changes the instructions of {_listed(changes)}."


def _as_code(names: Sequence[str]) -> list[str]:
    return [f"`{name}`" for name in names]


def _listed(items: Sequence[str]) -> str:
    """Return the items as a list in a sentence, cut short if there are many."""
    if len(items) > _MOST_LISTED:
        items = [*items[:_MOST_LISTED], f"{len(items) - _MOST_LISTED:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
