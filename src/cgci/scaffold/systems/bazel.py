"""Bazel, through `bazel query`."""

import shlex
from pathlib import PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from cgci.scaffold import naming
from cgci.scaffold.plan import Plan, Program
from cgci.scaffold.site import Site

NAME = "Bazel"
MARKERS = ("MODULE.bazel", "WORKSPACE.bazel", "WORKSPACE")

_PROGRAMS = ("cc_binary", "cc_test")
# By default each tree would leave a server running, and an output base in the user's home.
_START = 'bazel --batch --output_base="$PWD/.bazel-output"'
_FLAGS = "-c opt --copt=-g --strip=never --fission=no"


def propose(site: Site) -> Plan | None:
    site.require("bazel", "Install Bazelisk under that name.")
    start = ["bazel", "--batch", f"--output_base={site.scratch / 'bazel' / site.folder}"]
    listing = site.ask([*start, "query", "--output=xml", "kind(cc_.*,//...)"])
    rules = ElementTree.fromstring(listing).findall("rule")
    sources = {rule: site.own(map(_path, _values(rule, "srcs") + _values(rule, "hdrs"))) for rule in rules}
    chosen = naming.likeliest(
        (rule for rule in rules if rule.get("class") in _PROGRAMS and sources[rule]),
        lambda rule: [
            *site.clues(_path(rule.attrib["name"]).name, sources[rule]),
            *(label for label in _values(rule, "deps") if label.startswith("@")),
        ],
    )
    labels = shlex.join(rule.attrib["name"] for rule in chosen)
    return Plan(
        build=f"{_START} build {_FLAGS} \\\n  --symlink_prefix=bazel- {labels}",
        programs=[_program(site, rule, sources[rule]) for rule in chosen],
        product=frozenset(source for rule in rules if rule not in chosen for source in sources[rule]),
        inputs={"container": False},
        notes=["cgci's image has no Bazel, so the workflow builds on the runner, with `container: false`."],
    )


def _program(site: Site, rule: Element, sources: list[PurePosixPath]) -> Program:
    path = _path(rule.attrib["name"])
    # Bazel splits `args` as a shell would. Only it can expand `$(location ...)`, but a source file stays put.
    args = " ".join(_values(rule, "args"))
    for label in _values(rule, "data"):
        package, _, name = label.partition(":")
        for spelling in (
            (label, f":{name}", name) if package == rule.attrib["name"].split(":")[0] else (label,)
        ):
            for function in ("location", "rootpath", "execpath"):
                args = args.replace(f"$({function} {spelling})", shlex.quote(str(_path(label))))
    words = [f"bazel-bin/{path}", *([] if "$" in args else shlex.split(args))]
    return Program(path.name, shlex.join(words), site.folder, sources)


def _values(rule: Element, attribute: str) -> list[str]:
    return [item.attrib["value"] for item in rule.findall(f"list[@name='{attribute}']/*")]


def _path(label: str) -> PurePosixPath:
    return PurePosixPath(*label.removeprefix("//").split(":"))
