"""What all the builds and runs of one command share."""

import asyncio
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from cgci.build.toolchain import Toolchain
from cgci.config import Config
from cgci.measure.cache.store import Cache
from cgci.measure.helpers import Helpers, Preload
from cgci.process.scheduler import Scheduler, Watcher

# LD_PRELOAD splits its paths at blanks and colons, and few builds bear other punctuation.
_PLAIN_PATH = re.compile(r"[\w/.+-]+")
_TREE_NAME_LENGTH = len("base")


@dataclass(frozen=True)
class Tree:
    """A private checkout of one revision."""

    name: str  # What messages call it: base, head, or the start of a commit's id.
    root: Path


@dataclass(frozen=True, kw_only=True)
class Session:
    """Holds the tools, folders and scheduler of one command."""

    toolchain: Toolchain
    scheduler: Scheduler
    cache: Cache
    helpers: Helpers
    build_environment: dict[str, str]
    scratch: Path  # It holds the trees and the runs' folders, and is removed at the end.
    logs: Path
    checkout: Path  # The user's own, which cgci never changes.
    started: float = field(default_factory=time.time)
    trees: list[Tree] = field(default_factory=list)

    def new_tree(self, name: str) -> Tree:
        """Return an empty tree. All their paths have one length, since that length shows in the counts."""
        folder = name if name in ("base", "head") else f"{len(self.trees):0{_TREE_NAME_LENGTH}x}"
        self.trees.append(Tree(name, self.scratch / folder))
        return self.trees[-1]

    def new_folder(self) -> Path:
        """Return a new, empty folder. All their paths have one length, since they are in the environment."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def build_log(self, tree: Tree) -> Path:
        return self.logs / f"build.{tree.name}.log"

    async def prepare(self) -> None:
        """Make ready what nearly every run needs. This is meant to overlap the builds."""
        await asyncio.gather(
            self.helpers.library(Preload.PIN), asyncio.to_thread(lambda: self.cache.fingerprint)
        )


@contextmanager
def open_session(
    config: Config, *, checkout: Path, logs: Path, jobs: int, reuse_cache: bool, watcher: Watcher
) -> Iterator[Session]:
    """Yield a session, and remove its scratch folder afterwards."""
    toolchain = Toolchain.find()
    environment = toolchain.build_environment(config.pass_env, jobs)
    parent = None if _PLAIN_PATH.fullmatch(str(Path(tempfile.gettempdir()).resolve())) else "/tmp"
    with tempfile.TemporaryDirectory(prefix="cgci-", dir=parent, ignore_cleanup_errors=True) as folder:
        scratch = Path(folder).resolve()

        def shared_facts() -> list[object]:
            # The number of jobs changes no code.
            variables = environment | {"CMAKE_BUILD_PARALLEL_LEVEL": ""}
            tools = toolchain.fingerprint(variables)
            return [config.build, config.ccache, variables, tools, len(str(scratch))]

        cache = Cache(shared_facts, reuse=reuse_cache)
        cache.trim()
        yield Session(
            toolchain=toolchain,
            scheduler=Scheduler(jobs, watcher),
            cache=cache,
            helpers=Helpers(toolchain, cache, environment, scratch),
            build_environment=environment,
            scratch=scratch,
            logs=logs,
            checkout=checkout,
        )
