"""The `history` input."""

from cgci.errors import CgciError
from cgci.git.server import Server
from cgci.github import runner
from cgci.github.event import Run
from cgci.history.comparisons import record_result, trends_for
from cgci.history.model import Trend
from cgci.model.result import Result


def trends(result: Result, run: Run, name: str, token: str) -> dict[str, Trend]:
    """Empty, with a warning, if they cannot be had: the comment matters more."""
    try:
        return trends_for(result, run.repository_url, _credential(run, token), name)
    except CgciError as error:
        runner.annotate("warning", f"The report has no trends. {error}")
        return {}


def record(result: Result, run: Run, name: str, token: str) -> None:
    if result.head and result.head.commit != run.sha:
        raise CgciError(
            f"The result was not recorded: it is for {result.head.commit}, but {run.sha} was pushed.",
            "Check that the build leaves the output folder alone.",
        )
    try:
        record_result(result, run.repository_url, _credential(run, token), name)
    except CgciError as error:
        raise CgciError(f"The result was not recorded. {error.problem}", error.remedy, error.log) from None


def _credential(run: Run, token: str) -> dict[str, str]:
    return Server(run.server_url, token).environment(run.repository_url)
