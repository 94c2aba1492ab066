"""Find a Cargo project's benchmarks, through `cargo metadata`."""

import json
import shlex
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from cgci.scaffold import naming
from cgci.scaffold.plan import BenchmarkProgram, ProjectPlan
from cgci.scaffold.project_copy import ProjectCopy

NAME = "Cargo"
BUILD_FILES = ("Cargo.toml",)


@dataclass(frozen=True, kw_only=True)
class _CargoTarget:
    """Describes one library, program, example, test or bench of a package."""

    package: str
    manifest: Path
    name: str
    kinds: list[str]  # Only a library can have more than one.
    crate_root: str
    required_features: list[str]


def propose(project: ProjectCopy) -> ProjectPlan | None:
    """Return a plan for the bench targets, or else for the programs and examples named like benchmarks."""
    project.require_tool("cargo", "Install Rust, with rustup or with `sudo apt-get install cargo`.")
    packages = json.loads(project.run(["cargo", "metadata", "--no-deps", "--format-version=1"]))["packages"]
    targets = [target for target in _read_targets(packages) if project.is_repository_file(target.crate_root)]
    bench_targets = [target for target in targets if target.kinds == ["bench"]]
    libtest_targets = [target for target in bench_targets if _uses_libtest(target)]
    benchmarks = [target for target in bench_targets if target not in libtest_targets]
    if not benchmarks:
        benchmarks = naming.likely_benchmarks(
            (target for target in targets if target.kinds in (["bin"], ["example"])),
            lambda target: naming.descriptive_names(target.name, _crate_roots(project, [target])),
        )
    notes = [
        f"Left out `{target.name}`: `#[bench]` runs for a set time. Use Criterion, or `harness = false`."
        for target in libtest_targets
    ]
    outside_product = [*benchmarks, *bench_targets]
    product_targets = [target for target in targets if target not in outside_product]
    modules = {file for package in packages for file in _possible_modules(project, package)}
    modules -= set(_crate_roots(project, outside_product))
    in_workspace = len(packages) > 1
    return ProjectPlan(
        build=None,  # cgci builds what a Cargo command names.
        programs=[_benchmark_program(project, target, in_workspace=in_workspace) for target in benchmarks],
        product_sources=frozenset(modules.union(_crate_roots(project, product_targets))),
        action_inputs={"image": "rust:1"},
        notes=notes,
    )


def _read_targets(packages: Any) -> list[_CargoTarget]:
    return [
        _CargoTarget(
            package=package["name"],
            manifest=Path(package["manifest_path"]),
            name=target["name"],
            kinds=target["kind"],
            crate_root=target["src_path"],
            required_features=target.get("required-features", []),
        )
        for package in packages
        for target in package["targets"]
    ]


def _crate_roots(project: ProjectCopy, targets: Iterable[_CargoTarget]) -> list[PurePosixPath]:
    return project.repository_files(target.crate_root for target in targets)


def _possible_modules(project: ProjectCopy, package: Any) -> list[PurePosixPath]:
    """Return the Rust files in a package's `src`, other than those in `src/bin`.

    The metadata names only a crate's root, and any of these may be one of its modules.
    """
    src = project.path_in_tree(Path(package["manifest_path"]).with_name("src"))
    in_src = [file for file in project.files if file.suffix == ".rs" and file.is_relative_to(src)]
    return [file for file in in_src if not file.is_relative_to(src / "bin")]


def _uses_libtest(target: _CargoTarget) -> bool:
    """Return whether a bench target uses Rust's own `#[bench]` harness. Only the manifest says."""
    manifest = tomllib.loads(target.manifest.read_text(encoding="utf-8-sig"))
    declared = (bench for bench in manifest.get("bench", []) if bench.get("name") == target.name)
    return all(bench.get("harness", True) for bench in declared)


def _benchmark_program(project: ProjectCopy, target: _CargoTarget, *, in_workspace: bool) -> BenchmarkProgram:
    (kind,) = target.kinds
    command = ["cargo", "bench"] if kind == "bench" else ["cargo", "run", "--release"]
    if in_workspace:
        command += ["-p", target.package]
    command += [f"--{kind}", target.name]
    if target.required_features:
        command += ["--features", ",".join(target.required_features)]
    return BenchmarkProgram(
        name=f"{target.package}/{target.name}" if in_workspace else target.name,
        run=shlex.join(command),
        cwd=project.folder,
        sources=_crate_roots(project, [target]),
    )
