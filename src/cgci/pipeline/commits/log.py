"""cgci log: many commits, a column each."""

from collections.abc import Sequence
from dataclasses import dataclass

from cgci.errors import CgciError, UsageError
from cgci.measure.measurements import Measurement
from cgci.model.profile import Column, Profile
from cgci.pipeline.commits.series import Outcomes, surveying
from cgci.pipeline.request import Request
from cgci.pipeline.session import finish
from cgci.process.scheduler import Watcher


@dataclass(frozen=True)
class Log:
    commits: list[str]
    outcomes: list[Outcomes]

    @property
    def gaps(self) -> list[CgciError]:
        errors = (
            found for outcomes in self.outcomes for found in outcomes.values() if isinstance(found, CgciError)
        )
        return list(dict.fromkeys(errors))

    def by_benchmark(self) -> dict[str | None, list[Column]]:
        return {name: self._columns([name]) for name in self._measured()}

    def joined(self) -> list[Column]:
        """Every benchmark in one table. A commit that lacks any of them has no total, and is a gap."""
        return self._columns(self._measured())

    def _measured(self) -> list[str]:
        names = [
            name for name in self.outcomes[0] if any(isinstance(o[name], Measurement) for o in self.outcomes)
        ]
        if not names:
            raise CgciError("No commit could be measured.", "See the reasons above.")
        return sorted(names)

    def _columns(self, names: list[str]) -> list[Column]:
        columns = []
        for commit, outcomes in zip(self.commits, self.outcomes, strict=True):
            found = {name: one for name in names if isinstance(one := outcomes[name], Measurement)}
            profile = Profile([])
            for name, measurement in found.items():
                profile.absorb(measurement.profile(f"{name}: " if len(names) > 1 else ""))
            columns.append(Column(commit[:10], profile if len(found) == len(names) else None))
        return columns


def log(request: Request, revisions: Sequence[str], watcher: Watcher) -> Log:
    with surveying(request, watcher) as surveyor:
        commits = [commit for revision in revisions for commit in surveyor.repository.commits_in(revision)]
        if not commits:
            raise UsageError(f"There is no commit in {' '.join(revisions)}.", "Write a range as OLD..NEW.")
        distinct = list(dict.fromkeys(commits))
        outcomes = dict(zip(distinct, finish(surveyor.measure(distinct)), strict=True))
        return Log(commits, [outcomes[commit] for commit in commits])
