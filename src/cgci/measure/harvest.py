"""Read the folder that a run left."""

import hashlib
import shutil
from functools import partial
from pathlib import Path

from cgci.config import Benchmark, Case
from cgci.errors import CgciError, IncomparableError
from cgci.formats import callgrind, source
from cgci.measure import frameworks, valgrind
from cgci.measure.frameworks.framework import IterationPlan, TimedSections
from cgci.measure.pinning import observed
from cgci.measure.run import Conditions, Run
from cgci.measure.valgrind import Tool
from cgci.model.profile import Profile
from cgci.process.logs import tail
from cgci.process.supervised import Exit


def condense(folder: Path, tree: Path) -> None:
    """Keep a digest of what the program printed, less the paths that cgci itself varies, and its end."""
    digest = hashlib.sha256()
    with (folder / "stdout").open("rb") as stdout:
        while lines := stdout.read(1 << 20) + stdout.readline(1 << 20):
            digest.update(lines.replace(bytes(tree), b"").replace(bytes(folder), b""))
    (folder / "digest").write_text(digest.hexdigest())
    (folder / "output").write_text(last_words(folder), encoding="utf-8")
    for name in ("stdout", "stderr"):
        (folder / name).unlink()
    shutil.rmtree(folder / "home", ignore_errors=True)


def last_words(folder: Path) -> str:
    return tail(folder / "stderr") or tail(folder / "stdout")


def output(folder: Path) -> str:
    return (folder / "output").read_text(encoding="utf-8")


def run_in(folder: Path, benchmark: Benchmark, conditions: Conditions, done: Exit) -> Run:
    """Without its counts."""
    images = valgrind.images_in(folder)
    needs_callgrind = conditions.tool is Tool.CACHEGRIND and valgrind.needs_callgrind(folder, images)
    # All that a case prints is the framework's table of times.
    digest = "" if isinstance(benchmark, Case) else (folder / "digest").read_text()
    return Run(conditions, done, observed(folder / "pins"), digest, images, needs_callgrind)


def timed_sections(run: Run, case: Case, plan: IterationPlan, folder: Path) -> TimedSections:
    framework = frameworks.of(case)
    image = max(run.images, key=lambda i: sum(bool(framework.mark.fullmatch(d.trigger)) for d in i.dumps))
    timed = framework.timed_sections(image.dumps, plan, folder)
    if any(dump.precedes_a_process for dump in timed.dumps):
        raise IncomparableError(
            "It starts a process in its loop, and only its own work would be counted.",
            "Make that program a benchmark of its own, and filter this case out.",
        )
    return timed


def profile(run: Run, benchmark: Benchmark) -> Profile:
    # While its instrumentation is off, callgrind neither counts nor sees a fork.
    if run.conditions.is_survey or "--instr-atstart=no" not in benchmark.valgrind_args:
        valgrind.check_counted_once(run.images)
    whole = Profile([])
    for dump in run.dumps:
        with dump.file.open("rb") as file:
            batches = iter(partial(file.readlines, source.CHUNK), [])
            part = callgrind.parse(batches, f"valgrind's {dump.file.name}", detailed=run.conditions.detailed)
        if whole.events:
            whole.absorb(part)
        else:
            whole = part
    if not whole.totals().get("Ir"):
        raise CgciError(
            f"`{benchmark.run}` left an empty profile.",
            "Run a program, not just shell built-ins. Check that `valgrind-args` leaves collection on.",
        )
    whole.estimate_cycles()
    return whole
