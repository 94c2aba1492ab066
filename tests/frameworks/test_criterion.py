"""The real Criterion, through `cargo bench`."""

import cargo
import pytest
from projects import Project

MANIFEST = """\
[package]
name = "sums"
version = "0.1.0"
edition = "2021"
[dev-dependencies]
criterion = "*"
[[bench]]
name = "kinds"
harness = false
[[bench]]
name = "plain"
harness = false
[profile.release]
strip = true
[profile.bench.package."*"]
opt-level = 0
debug = false
"""
LIBRARY = """\
use std::hint::black_box;
#[inline(never)] pub fn work(n: u64) {{ for i in 0..black_box({work}) * n {{ black_box(i); }} }}
#[inline(never)] pub fn prepare(n: u64) {{ for i in 0..black_box({prepare}) * n {{ black_box(i * 3); }} }}
#[inline(never)] pub fn nap() {{ std::thread::sleep(std::time::Duration::from_millis(black_box(1 + ({work} - 1) * 20))); }}
"""
KINDS = """\
use criterion::{criterion_group, criterion_main, BatchSize, Criterion};
use sums::{prepare, work};
fn all(c: &mut Criterion) {
    let _ = std::time::Instant::now();
    prepare(100000);
    c.bench_function("one batch", |b| b.iter_batched(|| prepare(50), |_| work(500), BatchSize::NumBatches(1)));
    c.bench_function("small (a+b) [1]", |b| { prepare(100000); b.iter(|| work(500)) });
    c.bench_function("batched", |b| b.iter_batched(|| prepare(50000), |_| work(200000), BatchSize::SmallInput));
    c.bench_function("naps", |b| b.iter(|| { (0..100000).for_each(|i| { std::hint::black_box(i); }); sums::nap() }));
    c.bench_function("reads the clock", |b| b.iter(|| { work(200000); std::time::Instant::now() }));
}
criterion_group!(benches, all);
criterion_main!(benches);
"""
NAPS = "cargo bench/kinds/naps"


@pytest.fixture(scope="module")
def doubled(tmp_path_factory):
    """Compare two commits, between which the timed work doubles and the untimed work triples."""
    folder = tmp_path_factory.mktemp("criterion")
    project = Project(folder / "project")
    files = {
        "Cargo.toml": MANIFEST,
        "benches/kinds.rs": KINDS,
        "benches/plain.rs": "fn main() { sums::work(2000000) }",
    }
    project.commit({**files, "src/lib.rs": LIBRARY.format(work=1, prepare=1)})
    project.commit({"src/lib.rs": LIBRARY.format(work=2, prepare=3)})
    build, env = cargo.with_criterion(tmp_path_factory)
    return project.compare("--run=cargo bench", build, env=env)


def test_cargo_bench_becomes_its_targets_and_their_cases(doubled):
    assert {b["name"]: b["iterations"] for b in doubled.result["benchmarks"]} == {
        "cargo bench/kinds/small (a+b) [1]": 1024,
        "cargo bench/kinds/batched": 4,
        "cargo bench/kinds/one batch": 1024,
        NAPS: 8,
        "cargo bench/kinds/reads the clock": 1,
        "cargo bench/plain": None,
    }, doubled.stderr
    for case in (case for case in doubled.result["benchmarks"] if case["name"] != NAPS):
        assert case["verdict"] == "regression", case["name"]
        assert 1.9 < case["head"]["Ir"] / case["base"]["Ir"] < 2.01, case["name"]
        cause = case["causes"][0]
        assert (cause["function"], cause["file"], cause["line"]) == ("sums::work", "src/lib.rs", 2)


def test_a_sleep_in_a_case_is_found_natively(doubled):
    case = doubled[NAPS]
    assert (case["verdict"], case["counts_verdict"], case["time"]["is_check"]) == (
        "regression",
        "unchanged",
        True,
    )
    assert case["time"]["head"]["median"] >= 0.02 > case["time"]["base"]["median"]
