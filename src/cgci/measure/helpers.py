"""Compile cgci's own C code. That happens where it runs, so that it fits the machine's libc."""

import asyncio
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import Enum
from pathlib import Path

from cgci.build.toolchain import Toolchain
from cgci.errors import CgciError
from cgci.measure.cache.store import Cache, digest, stamp
from cgci.process.logs import tail
from cgci.process.supervised import supervise

_PRELOAD_SOURCES = Path(__file__).with_name("preload")
# Without -fno-builtin, the compiler may turn our memmove's loop into a call to memmove.
_LIBRARY_FLAGS = ("-shared", "-fPIC", "-fno-builtin", "-ldl", "-lpthread")
_TIMEOUT = 120  # In seconds.


class Preload(Enum):
    """The libraries that cgci loads into a benchmark, each with its sources."""

    OBSERVE = ("observe.c", "processes.c")
    PIN = (*OBSERVE, "entropy.c", "clocks.c", "timers.c", "file_times.c", "layout.c")
    TIMED_SECTIONS = ("timed_sections.c",)
    PLAIN_STRINGS = ("plain_strings.c",)
    FAST_CLOCK = ("fast_clock.c",)
    SAMPLER = ("sampler.c",)
    BUILD_READS = ("build_reads.c",)  # This one is loaded into a build.

    @property
    def file_name(self) -> str:
        return f"cgci-{self.name.lower()}.so"


class Helpers:
    """Compiles each library or program when it is first needed, or takes it from the cache."""

    def __init__(
        self, toolchain: Toolchain, cache: Cache, environment: Mapping[str, str], folder: Path
    ) -> None:
        self._toolchain, self._cache, self._environment, self._folder = toolchain, cache, environment, folder
        self._locks: dict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._ready: set[Path] = set()

    def path_of(self, preload: Preload) -> Path:
        """Return where a library lies once it is compiled."""
        return self._folder / preload.file_name

    async def library(self, preload: Preload) -> Path:
        """Return the path of a compiled library."""
        sources = [_PRELOAD_SOURCES / name for name in preload.value]
        return await self._provide(self.path_of(preload), sources, _LIBRARY_FLAGS)

    async def program(self, source: Path) -> Path:
        """Return the path of a compiled program."""
        return await self._provide(self._folder / f"cgci-{source.stem}", [source], ())

    async def _provide(self, output: Path, sources: Sequence[Path], flags: Sequence[str]) -> Path:
        async with self._locks[output]:
            if output not in self._ready:
                await self._restore_or_compile(output, sources, flags)
                self._ready.add(output)
        return output

    async def _restore_or_compile(self, output: Path, sources: Sequence[Path], flags: Sequence[str]) -> None:
        compiler = self._toolchain.c_compiler
        texts = [file.read_text(encoding="utf-8") for file in (*sources, _PRELOAD_SOURCES / "shared.h")]
        cached = self._cache.folder / f"{digest([texts, flags, self._toolchain.facts, stamp(compiler)])}.elf"
        if self._cache.reuse:
            with suppress(OSError):
                shutil.copyfile(cached, output)
                output.chmod(0o755)
                return
        log = output.with_suffix(".log")
        argv = [compiler, "-O1", "-o", str(output), *map(str, sources), *flags]
        done = await supervise(
            argv, cwd=self._folder, env=self._environment, stdout=log, stderr=log, timeout=_TIMEOUT
        )
        if done.status:
            raise CgciError(
                f"Could not compile cgci's own {output.name}.",
                "Install the C library's headers: on Debian or Ubuntu, `sudo apt-get install libc6-dev`.",
                tail(log),
            )
        with suppress(OSError):
            self._cache.write(cached, output.read_bytes())
