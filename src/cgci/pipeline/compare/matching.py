"""Build both sides, and pair each of head's benchmarks with base's version of it."""

import asyncio
import shlex
from contextlib import suppress
from dataclasses import dataclass, replace

from cgci.config import Benchmark, Config, is_under
from cgci.errors import CgciError, UsageError
from cgci.measure.building import build
from cgci.measure.session import Session, Tree
from cgci.measure.shell import names_a_path
from cgci.measure.suite.discovery import Suite, discover
from cgci.measure.suite.names import clashes
from cgci.model.sides import Sides
from cgci.verdict.refusal import Refusal, RefusalCode

_ONLY_IN_HEAD = Refusal(RefusalCode.ONLY_IN_HEAD)


@dataclass(frozen=True, kw_only=True)
class Match:
    """One of head's benchmarks, and base's version of it."""

    declared: Benchmark  # The table of cgci.toml that both come from.
    head: Benchmark
    base: Benchmark | Refusal  # A refusal says why base has nothing to run.
    may_be_new: bool = False  # The change seems to add it, so base may well fail to run it.
    head_refusal: Refusal | None = None  # Head could not say what it has to run, or gave two things one name.


async def build_and_match(
    session: Session, trees: Sides[Tree], config: Config, base_config: Config | None
) -> tuple[list[Match], list[str]]:
    """Return the matches, and the names of the cases that only base has.

    `config` configures both sides. `base_config` is what base itself declares, if anything.
    """
    # If head's build fails, the error cancels the rest, and their processes end with them.
    base_suite, head_suite, _ = await asyncio.gather(
        _base_suite(session, trees.base, config, base_config),
        _head_suite(session, trees.head, config),
        session.prepare(),
    )
    matches, removed = [], []
    for declared in config.benchmarks:
        base, head = base_suite[declared.name], head_suite[declared.name]
        if isinstance(head, CgciError):
            matches.append(
                Match(declared=declared, head=declared, base=_ONLY_IN_HEAD, head_refusal=Refusal.of(head))
            )
            continue
        is_undeclared = base_config is not None and base_config.counterpart(declared) is None
        # Without a shared harness, base's program may take the new benchmark's arguments for anything.
        if is_undeclared and (isinstance(base, Refusal) or not config.harness):
            base = _ONLY_IN_HEAD
        may_be_new = is_undeclared or (base_config is None and _names_a_new_file(declared, trees))
        paired, only_in_base = _pair(declared, base, head, may_be_new=may_be_new)
        matches += paired
        removed += only_in_base
    return _without_clashes(matches, base_suite), removed


def chosen(matches: list[Match], name: str | None) -> list[Match]:
    """Return the matches that `--benchmark` asks for. A program that could not list its cases may hold it."""

    def may_hold_it(match: Match) -> bool:
        return match.head_refusal is not None and is_under(name or "", match.head.name)

    if wanted := [match for match in matches if is_under(match.head.name, name) or may_hold_it(match)]:
        return wanted
    known = ", ".join(repr(match.head.name) for match in matches)
    raise UsageError(f"There is no benchmark named {name!r}.", f"Use one of {known}.")


def _without_clashes(matches: list[Match], base_suite: dict[str, list[Benchmark] | Refusal]) -> list[Match]:
    """Return one match for each name. It has a refusal if either side has several benchmarks of that name."""
    in_head = clashes(match.head.name for match in matches)
    in_base = clashes(b.name for found in base_suite.values() if isinstance(found, list) for b in found)
    distinct = {match.head.name: match for match in matches}
    for name, match in distinct.items():
        if name in in_head:
            distinct[name] = replace(match, head_refusal=Refusal.of(in_head[name]))
        elif name in in_base:
            distinct[name] = replace(match, base=Refusal.of(in_base[name]).on_base())
    return list(distinct.values())


async def _head_suite(session: Session, tree: Tree, config: Config) -> Suite:
    await build(session, tree, config)
    return await discover(session, tree, config)


async def _base_suite(
    session: Session, tree: Tree, config: Config, base_config: Config | None
) -> dict[str, list[Benchmark] | Refusal]:
    """Return what base has to run. Unlike head's, its failure to build does not stop the comparison."""
    try:
        await _build_base(session, tree, config, base_config)
    except CgciError as error:
        refusal = Refusal(RefusalCode.RUN_FAILED, error, is_base=True)
        return {declared.name: refusal for declared in config.benchmarks}
    suite = await discover(session, tree, config)
    return {
        name: Refusal.of(expansion).on_base() if isinstance(expansion, CgciError) else expansion
        for name, expansion in suite.items()
    }


async def _build_base(session: Session, tree: Tree, config: Config, base_config: Config | None) -> None:
    """Build base. If head's command names a target that base lacks, base's own command is used."""
    try:
        await build(session, tree, config)
    except CgciError as error:
        if not (base_config and config.only_adds_to_the_build_of(base_config)):
            error.remedy = (
                f"If the change adds what `build` names, this clears once it is merged. {error.remedy}"
            )
            raise
        await build(session, tree, config.model_copy(update={"build": base_config.build}))


def _pair(
    declared: Benchmark, base: list[Benchmark] | Refusal, head: list[Benchmark], *, may_be_new: bool
) -> tuple[list[Match], list[str]]:
    """Return the matches among one declared benchmark's cases, and the names of those that only base has."""
    head_names = {benchmark.name for benchmark in head}
    # A program that is missing shows no framework, and so keeps the declared name while head's has cases.
    if isinstance(base, list) and declared.name in {benchmark.name for benchmark in base} - head_names:
        error = CgciError(
            f"`{declared.run}` is missing, or uses no benchmark framework.",
            "Check that `build` makes it there, and list the benchmark's source in `harness`.",
        )
        base = _ONLY_IN_HEAD if may_be_new else Refusal.of(error).on_base()
    if isinstance(base, Refusal):
        return [Match(declared=declared, head=benchmark, base=base) for benchmark in head], []
    in_base: dict[str, Benchmark | Refusal] = {benchmark.name: benchmark for benchmark in base}
    matches = [
        Match(
            declared=declared,
            head=benchmark,
            base=in_base.get(benchmark.name, _ONLY_IN_HEAD),
            may_be_new=may_be_new,
        )
        for benchmark in head
    ]
    return matches, [name for name in in_base if name not in head_names]


def _names_a_new_file(benchmark: Benchmark, trees: Sides[Tree]) -> bool:
    """Return whether the command names a file or folder that only head has.

    That is the only sign of a new benchmark where base has no configuration to ask. It is looked for before
    any run, which may write a file that the command names.
    """
    words = [benchmark.stdin or "."]
    with suppress(ValueError):
        words += shlex.split(benchmark.run)
    base, head = trees.map(lambda tree: tree.root / benchmark.cwd)
    return any(names_a_path(head, word) and not names_a_path(base, word) for word in words)
