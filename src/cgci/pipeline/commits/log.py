"""`cgci log`: measure many commits, and give a column for each."""

from collections.abc import Sequence
from dataclasses import dataclass

from cgci.errors import CgciError
from cgci.measure.measurement import Measurement
from cgci.model.profile import Column, Profile
from cgci.pipeline.commits.measurer import CommitResults, commits_named, gaps_in, open_measurer, short_id
from cgci.pipeline.request import Request
from cgci.pipeline.session import run_to_completion
from cgci.process.scheduler import Watcher


@dataclass(frozen=True)
class Log:
    """Holds the attempts of each commit that was asked for."""

    commits: list[str]
    attempts: list[CommitResults]

    @property
    def gaps(self) -> list[CgciError]:
        return gaps_in(self.attempts)

    def by_benchmark(self) -> dict[str | None, list[Column]]:
        """Return the columns of a table for each benchmark."""
        return {name: self._columns([name]) for name in self._measured_names()}

    def joined(self) -> list[Column]:
        """Return the columns of one table for all benchmarks. A commit that lacks any of them is a gap."""
        return self._columns(self._measured_names())

    def _measured_names(self) -> list[str]:
        names = {name for row in self.attempts for name, one in row.items() if isinstance(one, Measurement)}
        if not names:
            raise CgciError("No commit could be measured.", "See the reasons above.")
        return sorted(names)

    def _columns(self, names: list[str]) -> list[Column]:
        pairs = zip(self.commits, self.attempts, strict=True)
        return [Column(short_id(commit), _joined_profile(attempts, names)) for commit, attempts in pairs]


def log(request: Request, revisions: Sequence[str], watcher: Watcher) -> Log:
    """Measure the commits. One that is named twice is measured once."""
    with open_measurer(request, watcher) as measurer:
        commits = commits_named(measurer.repository, revisions)
        distinct = list(dict.fromkeys(commits))
        attempts = dict(zip(distinct, run_to_completion(measurer.measure(distinct)), strict=True))
        return Log(commits, [attempts[commit] for commit in commits])


def _joined_profile(attempts: CommitResults, names: list[str]) -> Profile | None:
    """Return one profile of these benchmarks, or None if one of them has a gap."""
    profile = Profile([])
    for name in names:
        measurement = attempts[name]
        if not isinstance(measurement, Measurement):
            return None
        profile.absorb(measurement.profile(prefix=f"{name}: " if len(names) > 1 else ""))
    return profile
