"""The set-up that every measuring command begins with."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cgci.config import Config
from cgci.git.repository import Repository
from cgci.measure.scheduler import Scheduler, Watcher
from cgci.measure.toolchain import Toolchain
from cgci.measure.workshop import Workshop


@contextmanager
def workshop_for(
    repository: Repository, config: Config, jobs: int, watcher: Watcher, logs: Path
) -> Iterator[Workshop]:
    toolchain = Toolchain.find()
    environment = toolchain.build_environment(config.pass_env, jobs)
    # LD_PRELOAD splits its paths at blanks and colons, and few builds bear other punctuation.
    parent = None if re.fullmatch(r"[\w/.+-]+", str(Path(tempfile.gettempdir()).resolve())) else "/tmp"
    with tempfile.TemporaryDirectory(prefix="cgci-", dir=parent, ignore_cleanup_errors=True) as scratch:
        yield Workshop(
            toolchain, Scheduler(jobs, watcher), environment, Path(scratch).resolve(), logs, repository.root
        )
