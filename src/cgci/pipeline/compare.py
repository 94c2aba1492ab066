"""The main job: check out, build, measure and judge two revisions."""

from cgci.config import Config, is_under
from cgci.git import changes, trees
from cgci.git.repository import Repository
from cgci.measure.cache import digest
from cgci.measure.workshop import Side
from cgci.model.result import BenchmarkResult, Result, Revision, Shard, Verdict
from cgci.pipeline import output
from cgci.pipeline.benchmarks import Comparison
from cgci.pipeline.request import Request
from cgci.pipeline.session import finish, harness_digests, workshop_for
from cgci.pipeline.write_up import WriteUp
from cgci.process.scheduler import Watcher
from cgci.report.page import Section
from cgci.verdict import policy


def compare(request: Request, watcher: Watcher) -> Result:
    """The output folder is written whatever happens. An error that stops the run is then raised again."""
    with output.filling(request.out, request.shard) as (result, sections):
        _compare(request, watcher, result, sections)
    return result


def _compare(request: Request, watcher: Watcher, result: Result, sections: list[Section]) -> None:
    """Fills in `result` and `sections` as it goes, so that a failure still says what was being compared."""
    repository = Repository.around(request.folder)
    config = request.config(repository).only(request.benchmark)
    head_commit = repository.resolve(request.head or "HEAD")
    base_commit = repository.resolve(request.base) if request.base else repository.fork_point(head_commit)
    dirty = request.head is None and trees.has_edits(repository)
    result.base, result.head = Revision(commit=base_commit), Revision(commit=head_commit, dirty=dirty)
    base_config = None if request.is_retrospective else request.config_at(repository, base_commit)
    shard = request.shard or Shard(index=1, count=1)

    with workshop_for(repository, config, request, watcher, request.out / output.LOGS) as workshop:
        result.environment = workshop.toolchain.facts
        base = trees.check_out(repository, base_commit, workshop.scratch / "base")
        head = trees.check_out(repository, head_commit, workshop.scratch / "head", with_edits=dirty)
        if request.is_retrospective:
            trees.share_files(config.harness, repository, head)
        trees.share_files(config.harness, head, base)
        change = changes.between(base, head, base_commit, config.harness)
        harness = harness_digests(config, head)
        sides = (
            Side("base", base.root, digest([base_commit, harness])),
            Side("head", head.root, None if dirty else digest([head_commit, harness])),
        )
        write_up = WriteUp(workshop, *sides, change, request.out / output.PROFILES)
        comparison = Comparison(workshop, config, *sides, base_config, write_up)
        # Only a built program knows its cases, so each shard finds them all before it takes its share.
        matches = finish(comparison.matches(request.benchmark))
        suite = config.having(match.head for match in matches)
        if request.shard:
            result.shard = shard.model_copy(update={"suite": [b.name for b in suite.benchmarks]})
        result.benchmarks = finish(comparison.results(shard.share(matches)))
        sections += write_up.sections
        result.notes += write_up.notes

    messages = repository.git("log", "--reverse", "--format=%B", f"{base_commit}..{head_commit}")
    acceptances, notes = policy.read_acceptances([messages, request.description], suite)
    for benchmark in result.benchmarks:
        policy.apply_acceptance(benchmark, acceptances.get(benchmark.name))
    if shard.index == 1:  # what is true of the whole suite is said once
        result.notes += notes
        result.benchmarks += [_removed(n) for n in comparison.dropped_cases if is_under(n, request.benchmark)]
        if base_config and request.benchmark is None:
            _note_changed_rules(result, base_config, config)


def _note_changed_rules(result: Result, base_config: Config, config: Config) -> None:
    result.notes += [
        *policy.loosened_limits(base_config, config),
        *policy.widened_harness(base_config, config),
    ]
    result.benchmarks += [_removed(b.name) for b in base_config.benchmarks if config.counterpart(b) is None]


def _removed(name: str) -> BenchmarkResult:
    return BenchmarkResult(name=name, verdict=Verdict.REMOVED)
