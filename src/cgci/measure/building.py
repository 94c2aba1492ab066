"""Run the project's `build` command in one tree."""

import os
from contextlib import suppress
from pathlib import Path

from cgci.build import ccache
from cgci.config import Config
from cgci.errors import CgciError
from cgci.measure import build_inputs
from cgci.measure.session import Session, Tree
from cgci.process.logs import tail
from cgci.process.scheduler import Task
from cgci.process.supervised import in_shell, supervise


async def build(session: Session, tree: Tree, config: Config) -> None:
    """Build a tree, or raise an error that shows the end of the build's log."""
    if config.build is None:
        return
    log = session.build_log(tree)
    # Builds that write to a fixed name under TMPDIR must not meet.
    env = session.build_environment | {"TMPDIR": str(session.new_folder())}
    if config.ccache:
        env = ccache.environment_for(tree.root, _ccache_folder(session), env)
    build_inputs.note_command(tree.root, config.build)
    env = await build_inputs.watching(session, tree, env)
    async with session.scheduler.slot(Task(f"build {tree.name}", tree.root)):
        done = await supervise(
            in_shell(config.build),
            cwd=tree.root,
            env=env,
            stdout=log,
            stderr=log,
            timeout=config.build_timeout,
        )
    if done.timed_out:
        raise CgciError(f"The build of {tree.name} {done}.", "Raise `build-timeout`.", tail(log))
    if done.status:
        remedy = "Check that it works in a fresh clone. If it needs a variable, name it in `pass-env`."
        raise CgciError(f"The build of {tree.name} {done}.", remedy, tail(log))


def _ccache_folder(session: Session) -> Path:
    """Return where object files are kept. Even without a usable cache, the trees share what they compile."""
    cache = session.cache
    with suppress(OSError):
        cache.make_folder()
    is_usable = cache.reuse and os.access(cache.folder, os.W_OK)
    return (cache.folder if is_usable else session.scratch) / "ccache"
