"""Make up results, and make real repositories to record them in."""

import subprocess

from cgci.model.result import BenchmarkResult, FunctionCosts, Result, Revision

INTEL = {"cpu": "Intel Xeon", "valgrind": "3.22.0", "cc": "gcc 13"}
AMD = INTEL | {"cpu": "AMD EPYC"}


def benchmark(before, after, name="parse", verdict="unchanged", function="scan", **more):
    """Return a compared benchmark in which `function` does all but 1,000 instructions of the work."""
    functions = [
        FunctionCosts(function, "a.c", {"Ir": before - 1000}, {"Ir": after - 1000}),
        FunctionCosts("main", "a.c", {"Ir": 1000}, {"Ir": 1000}),
    ]
    sides = {"base": {"Ir": before}, "head": {"Ir": after}}
    return BenchmarkResult(name=name, verdict=verdict, functions=functions, **sides, **more)


def result(base, head, *benchmarks, environment=INTEL):
    revisions = {"base": Revision(commit=base), "head": Revision(commit=head)}
    return Result(**revisions, environment=environment, benchmarks=list(benchmarks))


def add_commits(project, count, subject="Change"):
    """Add commits and return the ids on main. They have one date, so only their parents tell their order."""
    commit = f"commit refs/heads/main\ncommitter a <a@invalid> 1700000000 +0000\ndata <<.\n{subject}\n.\n"
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=project.root, input=commit * count, text=True, check=True
    )
    return project.git("rev-list", "--reverse", "main").split()


def publish(project):
    """Create a remote that has the project's commits, and return its URL."""
    remote = project.root.with_name("remote.git")
    project.git("clone", "--quiet", "--bare", ".", str(remote))
    project.git("remote", "add", "origin", "../remote.git")
    return remote.as_uri()
