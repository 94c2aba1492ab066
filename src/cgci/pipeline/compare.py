"""The main job: check out, build, measure and judge two revisions."""

import asyncio

from cgci.analysis import policy
from cgci.config import Config
from cgci.errors import CgciError
from cgci.git import changes, trees
from cgci.git.repository import Repository
from cgci.measure.scheduler import Watcher
from cgci.measure.workshop import Side
from cgci.model.result import BenchmarkResult, Result, Revision, Verdict
from cgci.pipeline import output
from cgci.pipeline.benchmarks import Comparison
from cgci.pipeline.request import Request
from cgci.pipeline.session import workshop_for
from cgci.report.page import Section


def compare(request: Request, watcher: Watcher) -> Result:
    """The output folder is written whatever happens. An error that stops the run is then raised again."""
    output.claim(request.out)
    result = Result(error="The run was interrupted.")
    sections: list[Section] = []
    try:
        _compare(request, watcher, result, sections)
        result.error = None
    except CgciError as error:
        result.error, result.log = error.message, error.log or None
        raise
    finally:
        output.write_output(result, request.out, sections)
    return result


def _compare(request: Request, watcher: Watcher, result: Result, sections: list[Section]) -> None:
    """Fills in `result` and `sections` as it goes, so that a failure still says what was being compared."""
    repository = Repository.around(request.folder)
    config = request.config(repository)
    head_commit = repository.resolve(request.head or "HEAD")
    base_commit = repository.resolve(request.base) if request.base else repository.fork_point(head_commit)
    dirty = request.head is None and trees.has_edits(repository)
    result.base, result.head = Revision(commit=base_commit), Revision(commit=head_commit, dirty=dirty)
    base_config = request.config_at(repository, base_commit)

    with workshop_for(repository, config, request.jobs, watcher, request.out / output.LOGS) as workshop:
        result.environment = workshop.toolchain.describe()
        base = trees.check_out(repository, base_commit, workshop.scratch / "base")
        head = trees.check_out(repository, head_commit, workshop.scratch / "head", with_edits=dirty)
        trees.share_files(config.harness, head, base)
        change = changes.between(base, head, base_commit, config.harness)
        sides = Side("base", base.root), Side("head", head.root)
        comparison = Comparison(workshop, config, *sides, base_config, change, request.out / output.PROFILES)
        result.benchmarks = asyncio.run(comparison.results())
        sections += comparison.sections

    messages = repository.git("log", "--reverse", "--format=%B", f"{base_commit}..{head_commit}")
    _apply_policy(result, config, base_config, [messages, request.description])


def _apply_policy(result: Result, config: Config, base_config: Config | None, texts: list[str]) -> None:
    acceptances, result.notes = policy.read_acceptances(texts, config)
    for benchmark in result.benchmarks:
        policy.apply_acceptance(benchmark, acceptances.get(benchmark.name))
    if base_config:
        result.notes += policy.loosened_limits(base_config, config)
        result.benchmarks += [
            BenchmarkResult(name=benchmark.name, verdict=Verdict.REMOVED)
            for benchmark in base_config.benchmarks
            if config.counterpart(benchmark) is None
        ]
