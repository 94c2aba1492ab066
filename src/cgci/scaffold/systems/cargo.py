"""Cargo, through `cargo metadata`."""

import json
import shlex
import tomllib
from pathlib import Path, PurePosixPath
from typing import Any

from cgci.scaffold import naming
from cgci.scaffold.plan import Plan, Program
from cgci.scaffold.site import Site

NAME = "Cargo"
MARKERS = ("Cargo.toml",)


def propose(site: Site) -> Plan | None:
    site.require("cargo", "Install Rust, with rustup or with `sudo apt-get install cargo`.")
    members = json.loads(site.ask(["cargo", "metadata", "--no-deps", "--format-version=1"]))["packages"]
    targets = [(package, target) for package in members for target in package["targets"]]
    own = [(package, target) for package, target in targets if site.own([target["src_path"]])]
    benches = [pair for pair in own if pair[1]["kind"] == ["bench"]]
    timed = [pair for pair in benches if _uses_libtest(*pair)]
    chosen = [pair for pair in benches if pair not in timed] or naming.likeliest(
        (pair for pair in own if pair[1]["kind"] in (["bin"], ["example"])),
        lambda pair: site.clues(pair[1]["name"], site.own([pair[1]["src_path"]])),
    )
    notes = [
        f"Left out `{target['name']}`: `#[bench]` runs for a set time. Use Criterion, or `harness = false`."
        for _, target in timed
    ]
    others = [t for p, t in targets if (p, t) not in chosen and (p, t) not in benches]
    modules = {file for package in members for file in _modules(site, package)}
    modules -= set(site.own(target["src_path"] for _, target in [*chosen, *benches]))
    return Plan(
        build=None,  # cgci builds what a Cargo command names
        programs=[_program(site, *pair, in_workspace=len(members) > 1) for pair in chosen],
        product=frozenset(modules.union(site.own(target["src_path"] for target in others))),
        inputs={"image": "rust:1"},
        notes=notes,
    )


def _modules(site: Site, package: Any) -> list[PurePosixPath]:
    """The metadata names only a crate's root, and any file in `src` may be one of its modules."""
    src = site.locate(Path(package["manifest_path"]).with_name("src"))
    inside = (file for file in site.files if file.suffix == ".rs" and file.is_relative_to(src))
    return [file for file in inside if not file.is_relative_to(src / "bin")]


def _uses_libtest(package: Any, target: Any) -> bool:
    """The metadata does not say."""
    manifest = tomllib.loads(Path(package["manifest_path"]).read_text(encoding="utf-8-sig"))
    declared = (bench for bench in manifest.get("bench", []) if bench.get("name") == target["name"])
    return all(bench.get("harness", True) for bench in declared)


def _program(site: Site, package: Any, target: Any, *, in_workspace: bool) -> Program:
    (kind,), name = target["kind"], target["name"]
    command = ["cargo", "bench"] if kind == "bench" else ["cargo", "run", "--release"]
    if in_workspace:
        command += ["-p", package["name"]]
    command += [f"--{kind}", name]
    if features := target.get("required-features"):
        command += ["--features", ",".join(features)]
    label = f"{package['name']}/{name}" if in_workspace else name
    return Program(label, shlex.join(command), site.folder, site.own([target["src_path"]]))
