"""Cargo with no network: Criterion and its dependencies come from the distribution's packages."""

import fcntl
import os
import subprocess
from pathlib import Path

_OFFLINE = """\
[net]
offline = true
[source.crates-io]
replace-with = "packaged"
[source.packaged]
directory = "/usr/share/cargo/registry"
"""


_CRITERION_ALONE = """\
[package]
name = "warm"
version = "0.1.0"
edition = "2021"
[dev-dependencies]
criterion = "*"
[profile.bench.package."*"]
opt-level = 0
debug = false
"""


def with_criterion(tmp_path_factory):
    """A `--build` that brings Criterion ready compiled, and its environment. All tests and workers share one."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "criterion-alone"
    (folder / "src").mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        env = environment(folder)
        if not (folder / "target").exists():
            (folder / "Cargo.toml").write_text(_CRITERION_ALONE)
            (folder / "src/lib.rs").touch()
            profile = {"CARGO_PROFILE_BENCH_DEBUG": "true", "CARGO_PROFILE_BENCH_STRIP": "none"}
            subprocess.run(
                ["cargo", "bench", "--no-run", "-q"], cwd=folder, env=os.environ | env | profile, check=True
            )
    return f"--build=cp -a {folder}/target .", env


def environment(folder):
    home = folder / "cargo-home"
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(_OFFLINE)
    return {
        "CARGO_HOME": str(home),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
    }
