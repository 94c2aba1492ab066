"""Find a Bazel project's benchmarks, through `bazel query`."""

import shlex
from pathlib import PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from cgci.scaffold import naming
from cgci.scaffold.plan import BenchmarkProgram, ProjectPlan
from cgci.scaffold.project_copy import ProjectCopy

NAME = "Bazel"
BUILD_FILES = ("MODULE.bazel", "WORKSPACE.bazel", "WORKSPACE")

_PROGRAM_RULES = ("cc_binary", "cc_test")
# By default each tree would leave a server running, and an output base in the user's home.
_BAZEL = 'bazel --batch --output_base="$PWD/.bazel-output"'
_BUILD_FLAGS = "-c opt --copt=-g --strip=never --fission=no"


def propose(project: ProjectCopy) -> ProjectPlan | None:
    """Return a plan for the C and C++ programs whose names or dependencies mark them as benchmarks."""
    project.require_tool("bazel", "Install Bazelisk under that name.")
    bazel = ["bazel", "--batch", f"--output_base={project.scratch / 'bazel' / project.folder}"]
    listing = project.run([*bazel, "query", "--output=xml", "kind(cc_.*,//...)"])
    rules = ElementTree.fromstring(listing).findall("rule")
    sources = {rule: _sources(project, rule) for rule in rules}
    programs = [rule for rule in rules if rule.get("class") in _PROGRAM_RULES and sources[rule]]
    benchmarks = naming.likely_benchmarks(programs, lambda rule: _descriptive_names(rule, sources[rule]))
    others = [rule for rule in rules if rule not in benchmarks]
    labels = shlex.join(map(_label, benchmarks))
    return ProjectPlan(
        build=f"{_BAZEL} build {_BUILD_FLAGS} \\\n  --symlink_prefix=bazel- {labels}",
        programs=[_benchmark_program(project, rule, sources[rule]) for rule in benchmarks],
        product_sources=frozenset(source for rule in others for source in sources[rule]),
        action_inputs={"container": False},
        notes=["cgci's image has no Bazel, so the workflow builds on the runner, with `container: false`."],
    )


def _sources(project: ProjectCopy, rule: Element) -> list[PurePosixPath]:
    labels = _list_attribute(rule, "srcs") + _list_attribute(rule, "hdrs")
    return project.repository_files(map(_label_path, labels))


def _descriptive_names(rule: Element, sources: list[PurePosixPath]) -> list[str]:
    """Return the names that may mark a rule as a benchmark, among them its dependencies from elsewhere."""
    external = [label for label in _list_attribute(rule, "deps") if label.startswith("@")]
    return naming.descriptive_names(_label_path(_label(rule)).name, sources) + external


def _benchmark_program(project: ProjectCopy, rule: Element, sources: list[PurePosixPath]) -> BenchmarkProgram:
    path = _label_path(_label(rule))
    run = shlex.join([f"bazel-bin/{path}", *_arguments(rule)])
    return BenchmarkProgram(name=path.name, run=run, cwd=project.folder, sources=sources)


def _arguments(rule: Element) -> list[str]:
    """Return a rule's `args`, split as Bazel and a shell split them, or none if only Bazel can expand them.

    `$(location ...)` can be expanded here for a source file in `data`, because such a file stays put.
    """
    args = " ".join(_list_attribute(rule, "args"))
    rule_package = _label(rule).partition(":")[0]
    for label in _list_attribute(rule, "data"):
        package, _, name = label.partition(":")
        spellings = [label, f":{name}", name] if package == rule_package else [label]
        for spelling in spellings:
            for function in ("location", "rootpath", "execpath"):
                args = args.replace(f"$({function} {spelling})", shlex.quote(str(_label_path(label))))
    return [] if "$" in args else shlex.split(args)


def _list_attribute(rule: Element, attribute: str) -> list[str]:
    return [item.attrib["value"] for item in rule.findall(f"list[@name='{attribute}']/*")]


def _label(rule: Element) -> str:
    return rule.attrib["name"]


def _label_path(label: str) -> PurePosixPath:
    """Return the path that a label stands for: `//bench:sort.cc` gives `bench/sort.cc`."""
    return PurePosixPath(*label.removeprefix("//").split(":"))
