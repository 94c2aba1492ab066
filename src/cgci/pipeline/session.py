"""The set-up that every measuring command begins with."""

import asyncio
import re
import tempfile
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from cgci.build.toolchain import Toolchain
from cgci.config import Config
from cgci.git import trees
from cgci.git.repository import Repository
from cgci.measure.cache import Cache, content_digest
from cgci.measure.workshop import Workshop
from cgci.pipeline.request import Request
from cgci.process.scheduler import Scheduler, Watcher

T = TypeVar("T")


@contextmanager
def workshop_for(
    repository: Repository, config: Config, request: Request, watcher: Watcher, logs: Path
) -> Iterator[Workshop]:
    toolchain = Toolchain.find()
    environment = toolchain.build_environment(config.pass_env, request.jobs)
    # LD_PRELOAD splits its paths at blanks and colons, and few builds bear other punctuation.
    parent = None if re.fullmatch(r"[\w/.+-]+", str(Path(tempfile.gettempdir()).resolve())) else "/tmp"
    with tempfile.TemporaryDirectory(prefix="cgci-", dir=parent, ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch).resolve()

        def shared_facts() -> list[object]:
            variables = environment | {"CMAKE_BUILD_PARALLEL_LEVEL": ""}
            return [
                config.build,
                config.ccache,
                variables,
                toolchain.fingerprint(variables),
                len(str(folder)),
            ]

        cache = Cache(shared_facts, reuse=not request.no_cache)
        cache.trim()
        scheduler = Scheduler(request.jobs, watcher)
        yield Workshop(toolchain, scheduler, cache, environment, folder, logs, repository.root)


def finish(work: Awaitable[T]) -> T:
    """As asyncio.run, which in Python 3.11 spends seconds on the repr of a large result."""
    results: list[T] = []

    async def keep() -> None:
        results.append(await work)

    asyncio.run(keep())
    return results[0]


def harness_digests(config: Config, giver: Repository) -> dict[str, str]:
    return {path: content_digest(giver.root / path) for path in trees.matching(giver, config.harness)}
