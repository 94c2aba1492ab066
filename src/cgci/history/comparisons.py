"""Record a comparison's result, and look up the trends that lead to it.

The caller holds a credential, so git runs only in a temporary repository.
"""

from collections.abc import Mapping

from cgci.errors import CgciError
from cgci.history import branch, records, series
from cgci.history.model import Trend, TrendKey
from cgci.history.remote import Address
from cgci.history.trends import RECENT_POINTS
from cgci.model.result import Result

_SEARCH_DEPTH = 500  # Records are sought among this many commits up to the base, which bounds the fetch.


def record_result(result: Result, url: str, env: Mapping[str, str], suite: str = "") -> None:
    """Append head's costs to the history at `url`, if any were measured. `suite` keeps matrix jobs apart."""
    if result.error is not None or result.head is None:
        return
    if result.head.dirty:
        raise CgciError("A result with uncommitted edits cannot be recorded.", "Commit them, and measure.")
    record, breakdowns = records.from_result(result, result.head, suite)
    if record.benchmarks:
        with branch.open_history(Address(url, env), example_commit=result.head.commit) as history:
            history.append([(record, breakdowns)])


def trends_for(result: Result, url: str, env: Mapping[str, str], suite: str = "") -> dict[str, Trend]:
    """Return each benchmark's recent series, up to the base or else its nearest recorded ancestor."""
    if result.base is None or not result.benchmarks:
        return {}
    with branch.open_history(Address(url, env), example_commit=result.base.commit) as history:
        recorded = history.recorded_commits(suite)
        if not recorded:
            return {}
        commits = history.remote.first_parents(result.base.commit, _SEARCH_DEPTH)
        recent = [commit for commit in commits if commit.id in recorded][-RECENT_POINTS:]
        trends = series.build_trends(commits, history.records(recent, suite))
    keys = [TrendKey(suite, benchmark.name) for benchmark in result.benchmarks]
    return {key.benchmark: trends[key] for key in keys if key in trends}
