"""History for a caller that holds a credential. Git runs only in a temporary repository."""

from collections.abc import Mapping

from cgci.errors import CgciError
from cgci.history import branch, records, trends
from cgci.history.model import Trend
from cgci.history.remote import Address
from cgci.model.result import Result

_DEPTH = 500  # commits before the base among which records are sought


def record_result(result: Result, url: str, env: Mapping[str, str], suite: str = "") -> None:
    """Append head's costs, if any were measured. `suite` keeps matrix jobs apart."""
    if result.error is not None or result.head is None:
        return
    if result.head.dirty:
        raise CgciError("A result with uncommitted edits cannot be recorded.", "Commit them, and measure.")
    record, breakdowns = records.of_result(result, result.head, suite)
    if record.benchmarks:
        with branch.opened(Address(url, env), like=result.head.commit) as history:
            history.append([(record, breakdowns)])


def trends_for(result: Result, url: str, env: Mapping[str, str], suite: str = "") -> dict[str, Trend]:
    """Each benchmark's recent series, up to the base or else its nearest recorded ancestor."""
    if result.base is None or not result.benchmarks:
        return {}
    with branch.opened(Address(url, env), like=result.base.commit) as history:
        if not (recorded := history.commits(suite)):
            return {}
        line = history.remote.line(result.base.commit, _DEPTH)
        recent = [commit for commit in line if commit.id in recorded][-trends.RECENT :]
        found = trends.series(line, history.records(recent, suite))
    return {b.name: found[suite, b.name] for b in result.benchmarks if (suite, b.name) in found}
