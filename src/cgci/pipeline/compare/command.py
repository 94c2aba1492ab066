"""The steps of a comparison, from the request to the output folder."""

from cgci.config import Config, is_under
from cgci.git import changes, trees
from cgci.git.repository import Repository
from cgci.measure.session import Session, Tree
from cgci.model.result import Result, Revision, Shard
from cgci.model.sides import Sides
from cgci.model.source import Change
from cgci.pipeline import output
from cgci.pipeline.compare import benchmarks, matching
from cgci.pipeline.compare.explaining import Explainer
from cgci.pipeline.compare.setup_edits import SetupEdits
from cgci.pipeline.request import Request
from cgci.pipeline.session import harness_digests, origin_digest, run_to_completion, session_for
from cgci.process.scheduler import Watcher
from cgci.report.page import Section
from cgci.verdict import acceptance, rule_changes


def compare(request: Request, watcher: Watcher) -> Result:
    """Return the result, and write the output folder.

    That is written even if an error stops the comparison.
    """
    with output.writing_result(request.out, request.shard) as (result, sections):
        run_to_completion(_compare(request, watcher, result, sections))
    return result


async def _compare(request: Request, watcher: Watcher, result: Result, sections: list[Section]) -> None:
    """Fill in `result` and `sections` step by step, so that a failure still says what was being compared."""
    repository = Repository.containing(request.folder)
    config = request.config(repository).only(request.benchmark)
    revisions = _revisions(request, repository)
    result.base, result.head = revisions
    base_config = None if request.is_retrospective else request.config_at(repository, revisions.base.commit)
    shard = request.shard or Shard(index=1, count=1)

    with session_for(repository, config, request, watcher, request.out / output.LOGS) as session:
        result.environment = session.toolchain.facts
        checkouts, change, origin, harness_edits = _check_out(session, repository, revisions, config, request)
        # Only a built program knows its cases, so each shard finds them all before it takes its share.
        matches, removed = await matching.build_and_match(session, checkouts, config, base_config)
        matches = matching.chosen(matches, request.benchmark)
        suite = config.having(match.head for match in matches)
        if request.shard:
            result.shard = shard.model_copy(update={"suite": [b.name for b in suite.benchmarks]})

        commits = f"{revisions.base.commit}..{revisions.head.commit}"
        messages = repository.git("log", "--reverse", "--format=%B", commits)
        acceptances, ignored_lines = acceptance.read_acceptances([messages, request.description], suite)
        explainer = Explainer(session, checkouts, change, request.out / output.PROFILES)
        builder = benchmarks.ResultBuilder(
            session=session,
            config=config,
            trees=checkouts,
            change=change,
            origin=origin,
            acceptances=acceptances,
            explainer=explainer,
        )
        result.benchmarks = await builder.results(shard.share(matches))
        sections += explainer.sections
        if shard.index == 1 and not request.is_retrospective:
            # This builds and counts, so it waits until the benchmarks have been timed.
            result.notes += await SetupEdits(
                session=session,
                repository=repository,
                base_commit=revisions.base.commit,
                base_tree=checkouts.base,
                base_origin=origin.base,
                configs=Sides(base_config or config, config),
                harness_files=harness_edits,
            ).notes(matches)
        result.notes += explainer.notes_on_builds

    if shard.index > 1:
        return  # What is true of the whole suite is said once.
    result.notes += ignored_lines
    removed = [name for name in removed if is_under(name, request.benchmark)]
    if base_config and request.benchmark is None:
        result.notes += rule_changes.loosened_limits(base_config, config)
        result.notes += rule_changes.widened_harness(base_config, config)
        removed += [b.name for b in base_config.benchmarks if config.counterpart(b) is None]
    result.benchmarks += map(benchmarks.removed_result, removed)


def _revisions(request: Request, repository: Repository) -> Sides[Revision]:
    head = repository.resolve(request.head or "HEAD")
    base = repository.resolve(request.base) if request.base else repository.fork_point(head)
    is_dirty = request.head is None and trees.has_edits(repository)
    return Sides(Revision(commit=base), Revision(commit=head, dirty=is_dirty))


def _check_out(
    session: Session, repository: Repository, revisions: Sides[Revision], config: Config, request: Request
) -> tuple[Sides[Tree], Change, Sides[str | None], list[str]]:
    """Return both trees with one harness, what differs between them, and what names each in the cache.

    The last item lists the harness files that base had in another version.
    """
    checkouts = Sides(session.new_tree("base"), session.new_tree("head"))
    base = trees.check_out(repository, revisions.base.commit, checkouts.base.root)
    head = trees.check_out(
        repository, revisions.head.commit, checkouts.head.root, with_edits=revisions.head.dirty
    )
    if request.is_retrospective:
        trees.share_files(config.harness, repository, head)
    earlier, harness = harness_digests(config, base), harness_digests(config, head)
    harness_edits = sorted({path for path, _ in earlier.items() ^ harness.items()})
    trees.share_files(config.harness, head, base)
    change = changes.between(base, head, revisions.base.commit, config.harness)
    origin = revisions.map(
        lambda revision: None if revision.dirty else origin_digest(revision.commit, harness)
    )
    return checkouts, change, origin, harness_edits
