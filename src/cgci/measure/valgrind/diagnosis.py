"""Tell a failed run from a result, and say how to cure it. A crash still writes a well-formed profile."""

import re

from cgci.config import Benchmark
from cgci.errors import CgciError
from cgci.measure.run import Run
from cgci.measure.valgrind.command import Tool

_TOO_MANY_THREADS = "Max number of threads is too low"
_SLOWER = "Programs run 20 to 50 times slower under valgrind"
_SHARE_OF_TIMEOUT_BEFORE_WARNING = 1 / 20
_LINES_OF_A_CRASH = 12  # This many are shown of the output, and as many of the stack trace.

# Each has the pattern that shows it in the output or valgrind's log, its cause and its remedy.
_KNOWN_FAILURES = [
    (
        r"unhandled instruction bytes: 0x62 ",
        "It uses AVX-512 instructions, which valgrind cannot run.",
        "Build with `-march=x86-64-v3` (Rust: `-C target-cpu=x86-64-v3`) in place of `native`.",
    ),
    (
        r"unhandled instruction",
        "It uses an instruction that valgrind cannot run.",
        "Build for a plainer CPU, such as `-march=x86-64-v3`, or use a newer valgrind.",
    ),
    (
        r"debuginfo reader: Possibly corrupted",
        "Valgrind cannot read its debug information.",
        "Build with `-gdwarf-4`, or use valgrind 3.20 or later.",
    ),
    (
        _TOO_MANY_THREADS,
        "It has more threads than valgrind made room for.",
        'Use fewer, or set `valgrind-args = ["--max-threads=N"]`.',
    ),
    (
        r"Private file creation failed|lower this limit",
        "Valgrind cannot start under this limit on open files.",
        "Keep `ulimit -n` at 65536 or less in the benchmark's own scripts.",
    ),
    (
        r"Stack overflow in thread",
        "It overflowed its stack.",
        'If it needs a larger one, set `valgrind-args = ["--main-stacksize=BYTES"]`.',
    ),
    (
        r"Valgrind's memory management: out of memory",
        "Valgrind ran out of memory.",
        "Use a smaller input, or `--jobs 1`.",
    ),
    (
        r"ASan runtime does not come first|Shadow memory range interleaves|FATAL: ThreadSanitizer",
        "It was built with a sanitizer, which cannot run under valgrind.",
        "Build the benchmark without `-fsanitize`.",
    ),
    (
        r"(?m)^(valgrind|/bin/bash): .*(No such file or directory|command not found)",
        "A program or file that it names does not exist.",
        "Check that `build` makes it. Paths start at the repository's root, or at `cwd`.",
    ),
    (
        r"(?m)^(valgrind|/bin/bash): .*Permission denied",
        "Permission was denied.",
        "Commit scripts as executable.",
    ),
]
_UNKNOWN_COMMAND = re.compile(r"(?m)^/bin/bash: .*(No such file or directory|command not found)")
_FATAL_SIGNAL = re.compile(r"Process terminating with default action of signal (\d+ \(\w+\))")
_VALGRIND_ABORT = re.compile(
    r"(?m)^(?:Callgrind|Cachegrind|valgrind): (?:.*Assertion .* failed|.*the 'impossible' happened).*"
)


def slow_run_warning(benchmark: Benchmark) -> tuple[float, str]:
    """Return after how many seconds to warn that a run is long, and the warning.

    A workload that was sized for a stopwatch can keep valgrind busy until the timeout.
    """
    seconds = benchmark.timeout * _SHARE_OF_TIMEOUT_BEFORE_WARNING
    return seconds, (
        f"`{benchmark.name}` has run for {seconds:g} s of the {benchmark.timeout:g} allowed. {_SLOWER}, "
        "and counts are exact on a workload of a tenth of a second. Give it a smaller one, if you can."
    )


def has_too_many_threads(run: Run) -> bool:
    """Return whether valgrind ran out of room for threads."""
    return any(_TOO_MANY_THREADS in image.log for image in run.images)


def has_aborted(run: Run) -> bool:
    """Return whether valgrind itself broke down, in any of a run's processes."""
    return _abort(run) is not None


def failure_of(benchmark: Benchmark, run: Run) -> CgciError | None:
    """Return why a run failed, or None if it passed."""
    if abort := _abort(run):
        return _with_known_cause(abort, run)
    failure = _timeout(benchmark, run) or _with_known_cause(_crash(run) or _bad_exit(benchmark, run), run)
    if failure and run.conditions.seed:
        failure.remedy = (
            "It passed once, then failed under another seed. "
            "If it trips over its own leftovers, remove them in `setup`."
        )
    return failure


def _abort(run: Run) -> CgciError | None:
    """Return the error for the first process in which valgrind failed one of its own checks."""
    for image in run.images:
        if message := _VALGRIND_ABORT.search(image.log):
            remedy = "Try a newer valgrind."
            if run.conditions.tool is Tool.CALLGRIND:
                remedy += (
                    " Callgrind cannot follow some signal handlers that have their own stack. It is not"
                    " needed for a program that starts no other, and has no `function` or `valgrind-args`."
                )
            return CgciError(
                f"Valgrind itself broke down while it ran `{image.command}`.", remedy, message[0]
            )
    return None


def _timeout(benchmark: Benchmark, run: Run) -> CgciError | None:
    if not run.exit.timed_out:
        return None
    return CgciError(
        f"`{benchmark.run}` did not finish within {benchmark.timeout:g} s.",
        f"{_SLOWER}: use a smaller input, or raise `timeout`. Processes left in the background must end too.",
        run.output_tail,
    )


def _crash(run: Run) -> CgciError | None:
    """Return the error for the first process that a signal killed, even if a script hid that."""
    for image in run.images:
        signal = _FATAL_SIGNAL.search(image.log)
        if signal and not image.was_stopped:
            stack = re.sub(r"(?m)^==\d+== ?", "", image.log[signal.start() :]).partition("\n\n")[0]
            lines = run.output_tail.splitlines()[-_LINES_OF_A_CRASH:] + stack.splitlines()[:_LINES_OF_A_CRASH]
            return CgciError(
                f"`{image.command}` was killed by signal {signal[1]}.",
                "Fix the crash; the log shows where it happened.",
                "\n".join(lines),
            )
    return None


def _bad_exit(benchmark: Benchmark, run: Run) -> CgciError | None:
    if run.exit.status != benchmark.exit_code:
        expected = f", not {benchmark.exit_code}" if benchmark.exit_code else ""
        remedy = "Fix the benchmark, or set `exit-code` if that status is expected."
        return CgciError(f"`{benchmark.run}` {run.exit}{expected}.", remedy, run.output_tail)
    # The shell passes over a missing command in a condition or in the background.
    if _UNKNOWN_COMMAND.search(run.output_tail):
        return CgciError(f"Part of `{benchmark.run}` did not run.", log=run.output_tail)
    return None


def _with_known_cause(failure: CgciError | None, run: Run) -> CgciError | None:
    """Return the failure with a more exact cause and remedy, if it is one of the known ones."""
    if failure is None:
        return None
    logs = "\n".join([failure.log, *(image.log for image in run.images)])
    for pattern, cause, remedy in _KNOWN_FAILURES:
        if re.search(pattern, logs):
            return CgciError(f"{failure.problem} {cause}", remedy, failure.log)
    return failure
