"""Read the folder that a run left."""

import hashlib
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

from cgci.config import Benchmark, Case
from cgci.errors import CgciError, IncomparableError
from cgci.formats import callgrind, streams
from cgci.measure import frameworks, readings
from cgci.measure.frameworks.framework import TimedSections
from cgci.measure.pinning import PROCESS_FOLDER, read_observed
from cgci.measure.run import Conditions, Run
from cgci.measure.valgrind import images
from cgci.measure.valgrind.command import Tool
from cgci.model.events import INSTRUCTIONS
from cgci.model.profile import Profile
from cgci.process.logs import tail
from cgci.process.supervised import Exit

PINS_FILE = "pins"
_DIGEST_FILE, _TAIL_FILE = "digest", "output"
_BLOCK = 2**20  # In bytes.


def output_tail(folder: Path) -> str:
    """Return the end of what a program printed. Stderr comes last, where a reader looks first."""
    return "\n".join(filter(None, (tail(folder / "stdout"), tail(folder / "stderr"))))


def reduce_output(folder: Path, tree: Path) -> None:
    """Replace what a program printed by its end and a digest of stdout, and remove the program's home."""
    digest = hashlib.sha256()
    with (folder / "stdout").open("rb") as stdout:
        # Blocks end at a line's end, so that no path is split. cgci itself varies these two paths.
        while lines := stdout.read(_BLOCK) + stdout.readline(_BLOCK):
            digest.update(lines.replace(bytes(tree), b"").replace(bytes(folder), b""))
    (folder / _DIGEST_FILE).write_text(digest.hexdigest())
    (folder / _TAIL_FILE).write_text(output_tail(folder), encoding="utf-8")
    for name in ("stdout", "stderr"):
        (folder / name).unlink()
    for name in ("home", PROCESS_FOLDER):
        shutil.rmtree(folder / name, ignore_errors=True)


def read_run(folder: Path, benchmark: Benchmark, conditions: Conditions, exit: Exit) -> Run:
    """Return the run that left a folder, without its counts. Its output must have been reduced."""
    run_images = images.images_in(folder)
    return Run(
        conditions=conditions,
        folder=folder,
        exit=exit,
        observed=read_observed(folder / PINS_FILE),
        # All that a case prints is the framework's table of times.
        stdout_digest="" if isinstance(benchmark, Case) else (folder / _DIGEST_FILE).read_text(),
        output_tail=(folder / _TAIL_FILE).read_text(encoding="utf-8"),
        images=run_images,
        needs_callgrind=conditions.tool is Tool.CACHEGRIND and images.needs_callgrind(folder, run_images),
    )


def with_counts(run: Run, benchmark: Benchmark) -> Run:
    """Return a run that passed, with its profile and totals added."""
    if run.conditions.tool:
        if isinstance(benchmark, Case):
            run = replace(run, timed_sections=_timed_sections(run, benchmark))
        run = replace(run, profile=_profile(run, benchmark))
    return replace(run, totals=readings.totals_of(run))


def _timed_sections(run: Run, case: Case) -> TimedSections:
    framework = frameworks.for_case(case)

    def marks_in(image: images.Image) -> int:
        return sum(bool(framework.mark.fullmatch(dump.trigger)) for dump in image.dumps)

    # A script may have started other programs besides the one that ran the case.
    image = max(run.images, key=marks_in)
    sections = framework.timed_sections(image.dumps, run.conditions.plan.iterations, run.folder)
    if any(dump.precedes_a_process for dump in sections.dumps):
        raise IncomparableError(
            "It starts a process in its loop, and only its own work would be counted.",
            "Make that program a benchmark of its own, and filter this case out.",
        )
    return sections


def _profile(run: Run, benchmark: Benchmark) -> Profile:
    # While its instrumentation is off, callgrind neither counts nor sees a fork.
    if run.conditions.whole_program or "--instr-atstart=no" not in benchmark.valgrind_args:
        images.check_counted_once(run.images)
    whole = Profile([])
    for dump in run.dumps:
        with dump.file.open("rb") as file:
            batches = iter(partial(file.readlines, streams.CHUNK_BYTES), [])
            part = callgrind.parse(
                batches, f"valgrind's {dump.file.name}", detailed=run.conditions.call_graph
            )
        if whole.events:
            whole.absorb(part)
        else:
            whole = part
    if INSTRUCTIONS not in whole.events or not whole.total(INSTRUCTIONS):
        raise CgciError(
            f"`{benchmark.run}` left an empty profile.",
            "Run a program, not just shell built-ins. Check that `valgrind-args` leaves collection on.",
        )
    whole.estimate_cycles()
    return whole
