"""Read and write the history branch, for the `history` input."""

from cgci.errors import CgciError
from cgci.git.server import Server
from cgci.github import runner
from cgci.github.event import CurrentRun
from cgci.history.comparisons import record_result, trends_for
from cgci.history.model import Trend
from cgci.model.result import Result


def read_trends(result: Result, run: CurrentRun, *, name: str, token: str) -> dict[str, Trend]:
    """Return the trend of each benchmark. On a failure, warn and return none: the comment matters more."""
    try:
        return trends_for(result, run.repository_url, _git_environment(run, token), name)
    except CgciError as error:
        runner.annotate("warning", f"The report has no trends. {error}")
        return {}


def record(result: Result, run: CurrentRun, *, name: str, token: str) -> None:
    """Add the result to the history branch, provided that it is for the commit that was pushed."""
    if result.head and result.head.commit != run.sha:
        raise CgciError(
            f"The result was not recorded: it is for {result.head.commit}, but {run.sha} was pushed.",
            "Check that the build leaves the output folder alone.",
        )
    try:
        record_result(result, run.repository_url, _git_environment(run, token), name)
    except CgciError as error:
        raise CgciError(f"The result was not recorded. {error.problem}", error.remedy, error.log) from None


def _git_environment(run: CurrentRun, token: str) -> dict[str, str]:
    """Return the variables that give git the token."""
    return Server(run.server_url, token).environment(run.repository_url)
