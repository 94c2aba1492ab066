"""Measured on the runner. The container is tested in tests/e2e."""

import pytest


@pytest.fixture
def measure(runner, origin):
    origin.commit("a")
    runner.start("push", origin.commit("b"))

    def step(**inputs):
        runner.fetch(**{"container": "false", "run": "/bin/true", **inputs})
        return runner.step("measure")

    return step


def test_a_build_sees_only_the_variables_it_is_given(runner, measure):
    runner.env |= {"CFLAGS": "-O1", "WANTED": "yes", "SECRET": "no"}

    done = measure(
        build='test "$CFLAGS $WANTED $SECRET$CGCI_TOKEN$GITHUB_OUTPUT" = "-O1 yes "', pass_env="WANTED"
    )

    assert done.exit_code == 0
    assert runner.job.result().verdict == "unchanged"
    assert done.output.startswith("::stop-commands::")


def test_a_failed_build_is_left_for_the_publish_step_to_judge(runner, measure):
    assert measure(build="false").exit_code == 0
    assert runner.job.result().verdict == "failed"


def test_links_and_special_files_are_not_uploaded(runner, measure):
    output = runner.job.output
    plant = f"mkdir -p {output}/deep && cd {output}/deep && ln -sf {runner.workspace} link && mkfifo pipe$$"

    measure(build=f"{plant}; false")

    assert list((output / "deep").iterdir()) == []
    assert runner.workspace.exists()


def test_a_runner_without_an_engine_is_told_its_options(runner, measure):
    runner.env["CGCI_ENGINE"] = "no-such-engine"

    assert measure(container="true").exit_code == 1
    assert "`container: false`" in runner.job.result().error


def test_a_crash_is_a_failure_whatever_result_it_leaves(runner, measure, tmp_path):
    green = '{"benchmarks": [{"name": "a", "verdict": "unchanged"}]}'
    engine = tmp_path / "engine"
    engine.write_text(
        f"#!/bin/sh\n[ $1 = run ] || exit 0\necho '{green}' >{runner.job.output}/result.json\nexit 137"
    )
    engine.chmod(0o755)
    runner.env["CGCI_ENGINE"] = str(engine)

    assert measure(container="true").exit_code == 1
    assert "status 137" in runner.job.result().error


def test_cargo_run_needs_no_build(runner, origin):
    origin.commit("Cargo.toml", '[package]\nname = "bench"\nversion = "0.1.0"\nedition = "2021"\n')
    origin.commit("src/main.rs", 'fn main() { println!("hello"); }')
    runner.start("push", origin.commit("README"))
    runner.fetch(container="false", run="cargo run --release")

    assert runner.step("measure").exit_code == 0
    assert runner.job.result().verdict == "unchanged"
