"""A build tool in `run` is looked through, or refused with the command to use."""

import cargo
import pytest
from projects import config, program

from cgci.measure import build_tools

CMAKE = """\
cmake_minimum_required(VERSION 3.16)
project(sums C)
add_executable(bench bench.c)
enable_testing()
add_test(NAME speed COMMAND bench --size 3)
"""
MAIN = """\
use std::{{env, hint::black_box, io}};
fn main() {{
    let rounds: u64 = env::args().nth(1).unwrap().trim().parse().unwrap();
    let more = io::read_to_string(io::stdin()).unwrap().len() as u64;
    assert!(env::var("CARGO_MANIFEST_DIR").is_ok());
    for i in 0..rounds * ({factor} + more) * if cfg!(feature = "twice") {{ 2 }} else {{ 1 }} {{ black_box(i); }}
}}
"""


def test_other_build_tools_are_refused_with_the_programs_own_command(project):
    toml = config(
        "cmake -B build && cmake --build build && cp build/bench make",
        ctest="ctest --test-dir build",
        make="make -f run.mk speed",
        script="sh wrap.sh",
        meant={"run": "make -f run.mk speed", "framework": "none"},
        namesake="./make",
    )
    files = {
        "run.mk": "speed:\n\t@build/bench quick\n\trm -f scratch\n",
        "wrap.sh": "make -f run.mk\n",
        "CMakeLists.txt": CMAKE,
    }
    project.commit(files)
    outcome = project.change(program("spin(900000);"), program("spin(1800000);"), toml)
    assert outcome.verdicts == {
        **dict.fromkeys(["ctest", "make", "script"], "failed"),
        **dict.fromkeys(["meant", "namesake"], "regression"),
    }
    assert "`./build/bench --size 3`" in outcome["ctest"]["error"]
    assert ": `build/bench quick`." in outcome["make"]["error"]
    assert "`build/bench quick`" in outcome["script"]["error"]


@pytest.mark.parametrize(
    ("words", "command"),
    [
        ("run -c opt //bench:wrap -- --size 3", "bazel-bin/bench/wrap --size 3"),
        ("run //tools/speed", "bazel-bin/tools/speed/speed"),
        ("run :quick", "bazel-bin/quick"),
    ],
)
def test_a_bazel_label_leads_to_its_program(tmp_path, words, command):
    (tmp_path / "refused").write_text("\0".join([str(tmp_path), "/usr/bin/bazel", *words.split(), ""]))
    assert f"`{command}`" in build_tools.error_for(tmp_path / "refused", tmp_path, {}).remedy


def test_cargo_run_counts_the_program_alone(project, tmp_path):
    toml = config(
        "true",
        direct={"run": "cargo run --release -- '1000000 '"},
        featured={"run": "cargo run -q --release --features twice 1$(echo 000000)"},
        piped={"run": "cargo run --release -- $SIZE < two.txt 2> /dev/null", "env": {"SIZE": "1000000"}},
        hidden="true && cargo run --release -- 1",
        absent="cargo bench --bench absent",
    )
    manifest = '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n[features]\ntwice = []\n'
    project.commit(
        {"Cargo.toml": manifest, "two.txt": "12", "cgci.toml": toml, "src/main.rs": MAIN.format(factor=1)}
    )
    project.commit({"src/main.rs": MAIN.format(factor=2)})
    outcome = project.compare(env=cargo.environment(tmp_path))
    a_million_rounds = outcome.delta("direct")
    rounds = {
        name: round(outcome[name]["head"]["Ir"] / a_million_rounds)
        for name in ("direct", "featured", "piped")
    }
    assert rounds == {"direct": 2, "featured": 4, "piped": 4}
    assert (outcome["direct"]["causes"][0]["line"], outcome["direct"]["draws"]) == (6, 2)
    assert "Begin `run` with `cargo run`" in outcome["hidden"]["error"]
    assert "no bench target named" in outcome["absent"]["log"]
