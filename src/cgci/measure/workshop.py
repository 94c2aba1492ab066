"""What all the builds and runs of one command share."""

import asyncio
import os
import shutil
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cgci.build import ccache
from cgci.build.toolchain import Toolchain
from cgci.config import Config
from cgci.errors import CgciError
from cgci.measure.cache import Cache, digest, stamp
from cgci.process.logs import tail
from cgci.process.scheduler import Scheduler, Task
from cgci.process.supervised import in_shell, supervise

_PRELOAD_SOURCES = Path(__file__).with_name("preload")


@dataclass(frozen=True)
class Side:
    name: str
    tree: Path  # as long as every other side's, since a path's length shows in the counts
    origin: str | None = None  # names its sources, if its runs may be cached


@dataclass(frozen=True)
class Workshop:
    toolchain: Toolchain
    scheduler: Scheduler
    cache: Cache
    build_environment: dict[str, str]
    scratch: Path
    logs: Path
    checkout: Path  # the user's
    started: float = field(default_factory=time.time)

    async def build(self, side: Side, config: Config) -> None:
        if config.build is None:
            return
        log = self.build_log(side)
        # Builds that write to a fixed name under TMPDIR must not meet.
        env = self.build_environment | {"TMPDIR": tempfile.mkdtemp(dir=self.scratch)}
        if config.ccache:
            env = ccache.environment_for(side.tree, self._objects_folder(), env)
        async with self.scheduler.turn(Task(f"build {side.name}", side.tree)):
            done = await supervise(
                in_shell(config.build),
                cwd=side.tree,
                env=env,
                stdout=log,
                stderr=log,
                timeout=config.build_timeout,
            )
        if done.timed_out or done.status:
            remedy = "Check that it works in a fresh clone. If it needs a variable, name it in `pass-env`."
            if done.timed_out:
                remedy = "Raise `build-timeout`."
            raise CgciError(f"The build of {side.name} {done}.", remedy, tail(log))

    def _objects_folder(self) -> Path:
        """Where the cache is not to be used, or cannot be, the sides still share what they compile."""
        with suppress(OSError):
            self.cache.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        is_usable = self.cache.reuse and os.access(self.cache.folder, os.W_OK)
        return (self.cache.folder if is_usable else self.scratch) / "ccache"

    def build_log(self, side: Side) -> Path:
        return self.logs / f"build.{side.name}.log"

    def preload(self, name: str) -> Path:
        return self.scratch / f"cgci-{name}.so"

    async def equip(self) -> None:
        """Make ready what the runs need. It is meant to overlap the builds."""
        # Without -fno-builtin, the compiler may turn our memmove's loop into a call to memmove.
        flags = ("-shared", "-fPIC", "-fno-builtin", "-ldl", "-lpthread")
        sources = sorted(_PRELOAD_SOURCES.glob("*.c"))
        preloads = (self.compile(source, self.preload(source.stem), *flags) for source in sources)
        await asyncio.gather(*preloads, asyncio.to_thread(lambda: self.cache.shared))

    async def compile(self, source: Path, output: Path, *flags: str) -> None:
        """One of cgci's own helpers. It is compiled where it runs, so that it fits this machine's libc."""
        compiler, log = self.toolchain.c_compiler, self.scratch / f"{source.stem}.log"
        facts = [source.read_text(encoding="utf-8"), flags, self.toolchain.facts, stamp(compiler)]
        kept = self.cache.folder / f"{digest(facts)}.elf"
        with suppress(OSError):
            if self.cache.reuse:
                shutil.copyfile(kept, output)
                output.chmod(0o755)
                return
        argv = [compiler, "-O1", "-o", str(output), str(source), *flags]
        done = await supervise(
            argv, cwd=self.scratch, env=self.build_environment, stdout=log, stderr=log, timeout=120
        )
        if done.status:
            raise CgciError(
                f"Could not compile cgci's own {source.name}.",
                "Install the C library's headers: on Debian or Ubuntu, `sudo apt-get install libc6-dev`.",
                tail(log),
            )
        with suppress(OSError):
            self.cache.write(kept, output.read_bytes())
