"""Cargo with no network: Criterion and its dependencies come from the distribution's packages."""

import os
from pathlib import Path

_OFFLINE = """\
[net]
offline = true
[source.crates-io]
replace-with = "packaged"
[source.packaged]
directory = "/usr/share/cargo/registry"
"""


def environment(folder):
    home = folder / "cargo-home"
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(_OFFLINE)
    return {
        "CARGO_HOME": str(home),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
    }
