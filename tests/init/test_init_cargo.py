from init.drafted import Drafted, refusal

MAIN = "fn main() {}\n"


def manifest(name, rest=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{rest}\n'


def bench(name, rest=""):
    return f'[[bench]]\nname = "{name}"\nharness = false\n{rest}\n'


def test_a_workspace_in_a_subfolder(project):
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\n',
        "a/Cargo.toml": manifest("a", bench("parse", 'required-features = ["x"]') + "[features]\nx = []"),
        "a/src/lib.rs": "",
        "a/benches/parse.rs": MAIN,
        "a/benches/nightly.rs": "",
        "b/Cargo.toml": manifest("b", bench("parse", 'path = "src/bench/run.rs"')),
        "b/src/lib.rs": "",
        "b/src/bench/mod.rs": "",
        "b/src/bench/run.rs": MAIN,
    }
    drafted = Drafted(project, {f"rust/{name}": text for name, text in files.items()})
    assert drafted.config["benchmark"] == [
        {"name": "a/parse", "run": "cargo bench -p a --bench parse --features x", "cwd": "rust"},
        {"name": "b/parse", "run": "cargo bench -p b --bench parse", "cwd": "rust"},
    ]
    assert (drafted.build, drafted.harness) == (None, ["rust/a/benches/**", "rust/b/src/bench/run.rs"])
    assert drafted.inputs == {"image": "rust:1", "history": True}
    assert "Left out `nightly`" in drafted.outcome.stderr


def test_a_program_named_as_a_benchmark(project):
    drafted = Drafted(project, {"Cargo.toml": manifest("p"), "src/main.rs": MAIN, "src/bin/bench.rs": MAIN})
    assert drafted.runs == {"bench": "cargo run --release --bin bench"}
    assert drafted.harness == ["src/bin/bench.rs"]


def test_libtest_alone_is_refused_with_the_reason(project):
    outcome = refusal(project, {"Cargo.toml": manifest("p"), "src/lib.rs": "", "benches/b.rs": ""})
    assert (outcome.status, "runs for a set time" in outcome.stderr) == (2, True)
