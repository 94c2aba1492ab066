"""What the user asked for, and the configuration that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cgci.config import FILE_NAME, MAX_BYTES, Config, WallTime
from cgci.errors import UsageError
from cgci.git.repository import Repository
from cgci.model.result import Shard


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments and options of a measuring command."""

    folder: Path  # It may be anywhere in the checkout.
    jobs: int
    out: Path = Path("cgci-out")
    base: str | None = None
    head: str | None = None  # None stands for the working tree.
    config_file: Path | None = None
    build: str | None = None
    runs: Sequence[str] = ()
    threshold: float | None = None
    pass_env: Sequence[str] = ()
    no_cache: bool = False
    wall_time: bool = False  # Every benchmark is timed too.
    description: str = ""
    shard: Shard | None = None
    benchmark: str | None = None  # Only this one is measured.
    is_retrospective: bool = False  # Old commits get the working tree's benchmarks and harness.

    def config(self, repository: Repository) -> Config:
        """Return the configuration that applies to every revision."""
        file = self._file(repository)
        config = self._overridden(
            _read(self.config_file or file) if self.config_file or file.exists() else Config()
        )
        if not config.benchmarks:
            raise UsageError(
                "There is no benchmark to run.",
                f"Run `cgci init`, give `--build` and `--run`, or add a `[[benchmark]]` to {file}.",
            )
        return config

    def config_at(self, repository: Repository, commit: str) -> Config | None:
        """Return what an earlier commit declared, unless the benchmarks come from elsewhere."""
        file = self._file(repository)
        if any(map(str.strip, self.runs)) or not file.is_relative_to(repository.root):
            return None
        text = repository.try_git("cat-file", "blob", f"{commit}:{file.relative_to(repository.root)}")
        if not text:
            return None
        try:
            return self._overridden(Config.parse(text.encode(errors="surrogateescape"), commit))
        except UsageError:
            return None  # The change under test may be the one that mends it.

    def _file(self, repository: Repository) -> Path:
        return (self.config_file or repository.root / FILE_NAME).resolve()

    def _overridden(self, config: Config) -> Config:
        config = config.overridden(self.build, self.runs, self.threshold, self.pass_env).expanded()
        if self.wall_time:
            timed = (b.model_copy(update={"wall_time": b.wall_time or WallTime()}) for b in config.benchmarks)
            return config.having(timed)
        return config


def _read(file: Path) -> Config:
    try:
        with file.open("rb") as stream:
            return Config.parse(stream.read(MAX_BYTES + 1), str(file))
    except OSError as error:
        raise UsageError(
            f"Cannot read {file}: {error.strerror}.", "Check the path given as `--config`."
        ) from None
