"""Time cgci beside the by-hand valgrind recipe. Usage: speed.py [BASE_PROFILE HEAD_PROFILE]..."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cgci.example import create_repository

CGCI = f"{sys.executable} -m cgci"
# About a billion instructions a benchmark.
BUILD = "sed -i 's/ROUNDS = 45/ROUNDS = 1200/' bench.c && cc -O2 -g -o bench bench.c parse.c print.c"
BENCHMARKS = ("./bench parse", "./bench print")


def timed(script: str, folder: Path) -> tuple[float, float]:
    """Wall and CPU seconds."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    wall_before, cpu_before = time.monotonic(), cpu()
    subprocess.run(["bash", "-ec", script], cwd=folder, check=True, capture_output=True)
    return time.monotonic() - wall_before, cpu() - cpu_before


def recipe(*commits: str) -> str:
    profile = (
        "valgrind --tool=callgrind --cache-sim=yes --callgrind-out-file=out {} && callgrind_annotate out"
    )
    steps = [BUILD, *map(profile.format, BENCHMARKS)]
    return "\n".join(
        f"(cd $(mktemp -d -p .git) && git -C ../.. archive {commit} | tar -x && {' && '.join(steps)})"
        for commit in commits
    )


def compare(base: str, head: str) -> str:
    runs = " ".join(f"--run '{benchmark}'" for benchmark in BENCHMARKS)
    return f'{CGCI} compare {base} {head} --build "{BUILD}" {runs} || [ $? = 3 ]'


def row(work: str, baseline: str, ours: str, folder: Path) -> None:
    (wall, cpu), (our_wall, our_cpu) = timed(baseline, folder), timed(ours, folder)
    figures = f"{wall:.1f} s | {our_wall:.1f} s | {wall / our_wall:.1f}× | {cpu / our_cpu:.1f}×"
    print(f"| {work} | {figures} |", flush=True)


def main(profiles: list[Path]) -> None:
    print("| Work | Baseline | cgci | Wall time | CPU time |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for base, head in zip(profiles[::2], profiles[1::2], strict=True):
            annotate = f"callgrind_annotate '{base}'; callgrind_annotate '{head}'"
            row(
                f"`diff`, two {base.stat().st_size / 1e6:.0f} MB profiles",
                annotate,
                f"{CGCI} diff '{base}' '{head}'",
                folder,
            )
        create_repository(folder)
        row("`compare`, nothing moved", recipe("HEAD", "HEAD"), compare("HEAD", "HEAD"), folder)
        row("`compare`, everything moved", recipe("HEAD~", "HEAD"), compare("HEAD~", "HEAD"), folder)


if __name__ == "__main__":
    main([Path(argument).resolve() for argument in sys.argv[1:]])
