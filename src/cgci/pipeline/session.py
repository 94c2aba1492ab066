"""What every measuring command begins and ends with."""

import asyncio
from collections.abc import Awaitable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

from cgci.config import Config
from cgci.git import trees
from cgci.git.repository import Repository
from cgci.measure.cache.store import content_digest, digest
from cgci.measure.session import Session, open_session
from cgci.pipeline.request import Request
from cgci.process.scheduler import Watcher

Value = TypeVar("Value")


def session_for(
    repository: Repository, config: Config, request: Request, watcher: Watcher, logs: Path
) -> AbstractContextManager[Session]:
    """Return the session that a request asks for."""
    return open_session(
        config,
        checkout=repository.root,
        logs=logs,
        jobs=request.jobs,
        reuse_cache=not request.no_cache,
        watcher=watcher,
    )


def run_to_completion(work: Awaitable[Value]) -> Value:
    """Return the result of `work`.

    In Python 3.11, `asyncio.run` alone spends seconds on a large result's repr.
    """
    results: list[Value] = []

    async def keep() -> None:
        results.append(await work)

    asyncio.run(keep())
    return results[0]


def harness_digests(config: Config, source: Repository) -> dict[str, str]:
    """Return a hash of each harness file, as the checkout that supplies them has it."""
    return {path: content_digest(source.root / path) for path in trees.matching_files(source, config.harness)}


def origin_digest(commit: str, harness: dict[str, str]) -> str:
    """Return what names a tree's sources in the cache."""
    return digest([commit, harness])
