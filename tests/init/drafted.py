"""Run `cgci init --yes` on a new project, and read what it wrote."""

import tomllib
from contextlib import chdir

import yaml
from click.testing import CliRunner
from projects import GIT_ENV

from cgci.cli.commands.init import init

WORKFLOW = ".github/workflows/cgci.yml"
MAIN = "int main(void) { return 0; }\n"
LIBRARY = "long work(long n) {\n    volatile long sum = 0;\n    for (long i = 0; i < n; i++) sum += i;\n    return sum;\n}\n"
SLOWER = LIBRARY.replace("sum += i;", "sum += i % (sum + 1);")
CALLER = "long work(long);\nint main(void) { return work(100000) < 0; }\n"
SMALLEST = {"Makefile": "bench: bench.c\n", "bench.c": MAIN}


class Drafted:
    def __init__(self, project, files, *args):
        project.commit(files)
        with chdir(project.root):  # in this process, which saves an interpreter's start
            self.outcome = CliRunner().invoke(init, ["--yes", *args], env=GIT_ENV, catch_exceptions=False)
        self.config = tomllib.loads((project.root / "cgci.toml").read_text())
        self.workflow = yaml.safe_load((project.root / WORKFLOW).read_text())
        self.build = self.config.get("build")
        self.harness = self.config["harness"]
        self.runs = {benchmark["name"]: benchmark["run"] for benchmark in self.config["benchmark"]}
        self.inputs = self.workflow["jobs"]["cgci"]["steps"][-1]["with"]


def refusal(project, files, env=None):
    project.commit(files)
    outcome = project.cgci("init", "--yes", env=env)
    assert project.git("status", "--porcelain", "--ignored") == ""
    return outcome


def blamed(project, file, name):
    """Where `compare` puts the regression, once the library in `file` is made slower."""
    project.commit({file: SLOWER})
    benchmark = project.compare()[name]
    assert benchmark["verdict"] == "regression", benchmark
    return tuple(benchmark["causes"][0][key] for key in ("function", "file", "line"))
