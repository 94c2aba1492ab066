"""Tell a failed run from a result, and say how to cure it. A crash still writes a well-formed profile."""

import re

from cgci.config import Benchmark
from cgci.errors import CgciError
from cgci.measure.valgrind import Image
from cgci.process.supervised import Exit

TOO_MANY_THREADS = "Max number of threads is too low"

_SLOWER = "Programs run 20 to 50 times slower under valgrind"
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
        TOO_MANY_THREADS,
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


def was_stopped(image: Image) -> bool:
    """A worker that its parent ends, or a writer whose reader has had enough, has not crashed."""
    return bool(re.search(r"default action of signal \d+ \(SIG(TERM|PIPE)\)", image.log))


def if_slow(benchmark: Benchmark) -> tuple[float, str]:
    """A workload that was sized for a stopwatch can keep valgrind busy until the timeout."""
    seconds = benchmark.timeout / 20
    return seconds, (
        f"`{benchmark.name}` has run for {seconds:g} s of the {benchmark.timeout:g} allowed. {_SLOWER}, "
        "and counts are exact on a workload of a tenth of a second. Give it a smaller one, if you can."
    )


def check_exit(benchmark: Benchmark, done: Exit, images: list[Image], output: str) -> None:
    if done.timed_out:
        raise CgciError(
            f"`{benchmark.run}` did not finish within {benchmark.timeout:g} s.",
            f"{_SLOWER}: use a smaller input, or raise `timeout`. "
            "Processes left in the background must end too.",
            output,
        )
    killed = [(i, match) for i in images if (match := _FATAL_SIGNAL.search(i.log)) and not was_stopped(i)]
    if killed:
        image, match = killed[0]
        problem = f"`{image.command}` was killed by signal {match[1]}."
        remedy = "Fix the crash; the log shows where it happened."
        trace = re.sub(r"(?m)^==\d+== ?", "", image.log[match.start() :]).partition("\n\n")[0]
        output = "\n".join([*output.splitlines()[-12:], *trace.splitlines()[:12]])
    elif done.status != benchmark.exit_code:
        problem = f"`{benchmark.run}` {done}" + (
            f", not {benchmark.exit_code}." if benchmark.exit_code else "."
        )
        remedy = "Fix the benchmark, or set `exit-code` if that status is expected."
    elif _UNKNOWN_COMMAND.search(output):  # the shell passes over it in a condition or the background
        problem, remedy = f"Part of `{benchmark.run}` did not run.", ""
    else:
        return
    evidence = "\n".join([output, *(image.log for image in images)])
    for sign, cause, cure in _KNOWN_FAILURES:
        if re.search(sign, evidence):
            raise CgciError(f"{problem} {cause}", cure, output)
    raise CgciError(problem, remedy, output)
