"""A run says when its costly code lacks optimisation or debug information, and only then."""

import subprocess

import pytest
from projects import config

from cgci.build.binaries import build_flaws, machine_code
from cgci.build.binaries.build_flaws import Builder, Flaw, FlawedBinary
from cgci.build.binaries.elf import Binary
from cgci.build.binaries.machine_code import Unoptimised

WORK = """\
__attribute__((noinline)) unsigned work(unsigned rounds) {
  unsigned hash = 7;
  for (unsigned i = 0; i < rounds; i++) hash = hash % 3 ? hash * 31 + i : hash / 5 + i;
  return hash;
}
"""
MAIN = "unsigned work(unsigned);\nint main(int n, char **words) { return work(100000 * n) == 1; }\n"
VOLATILE = """\
void spin(long rounds) {
  volatile long sum = 0;
  for (volatile long i = 0; i < rounds; i++) sum += i;
}
"""
ASSEMBLY = """\
.text
.globl work
.type work, @function
work: dec %edi; jnz work; xor %eax, %eax; ret
.size work, .-work
.section .note.GNU-stack
"""
RUST = """\
use std::hint::black_box;
#[inline(never)]
fn add(a: u64, b: u64) -> u64 { black_box(black_box(a) + black_box(b)) }
fn main() { for i in 0..50_000 { add(i, i); } }
"""
FILES = {"work.c": WORK, "main.c": MAIN}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2 -O0 -fcf-protection", "-Og", "-Os", "-O0 -O2"])
def test_the_code_itself_tells_whether_it_was_optimised(tmp_path, compiler, level):
    (tmp_path / "work.c").write_text(WORK + VOLATILE)
    flags = [*level.split(), "-fno-omit-frame-pointer", "-shared", "-fPIC"]
    subprocess.run([compiler, *flags, "work.c", "-o", "work.so"], cwd=tmp_path, check=True)
    binary = Binary(str(tmp_path / "work.so"))
    for name in ("work", "spin"):
        code = binary.disassemble(*binary.functions[name])
        expected = Unoptimised.SURELY if level.endswith(("-O0", "protection")) else Unoptimised.NO
        assert machine_code.classify(code, is_rust=False) == expected


def test_a_binary_that_is_gone_reads_as_empty(tmp_path):
    binary = Binary(str(tmp_path / "gone"))
    assert (binary.sections, binary.functions, binary.disassemble(range(10))) == (set(), {}, [])


def test_many_binaries_with_one_flaw_share_a_note():
    findings = [FlawedBinary(f"b{i:03}", Builder.MESON, Flaw.UNOPTIMISED, "") for i in range(200)]
    (note,) = build_flaws.notes([*findings, findings[0]._replace(side="head")])
    assert note.startswith("`b000`, `b001`, `b002` and 197 more ran") and "debugoptimized" in note


def notes_on(project, files, builds, edits=None):
    """Compare two commits and return the run's notes. `builds` maps each program to the command that makes it."""
    toml = config(" && ".join(builds.values()), **{name.replace("/", "-"): f"./{name}" for name in builds})
    project.commit({**files, "cgci.toml": toml})
    project.commit(edits or {})
    outcome = project.compare()
    assert outcome.status in (0, 3), outcome.stdout + outcome.stderr
    assert all(outcome.comment.count(note[-60:]) == 1 for note in outcome.result["notes"])
    return outcome.result["notes"]


def test_sound_builds_get_no_warning(project):
    builds = {
        "lto": "gcc -O2 -flto -g1 -gz -gno-record-gcc-switches main.c work.c -o lto",
        "split": "clang -Os -g -gsplit-dwarf -c main.c work.c && clang main.o work.o -o split",
        "driver": "gcc -O2 -g -c work.c && gcc -O0 main.c work.o -o driver",
        "assembly": "gcc -c loop.s && gcc -O2 -g main.c loop.o -o assembly",
    }
    assert notes_on(project, {**FILES, "loop.s": ASSEMBLY}, builds) == []


def test_a_quiet_run_names_each_flaw_with_its_build_systems_fix(project):
    files = {
        **FILES,
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(p C)\n"
        "add_library(work SHARED work.c)\nadd_executable(app main.c)\ntarget_link_libraries(app work)\n",
    }
    builds = {
        "build/app": "cmake -B build && cmake --build build",
        "bare": "gcc -O2 -s main.c work.c -o bare",
        "bazel-bin/far": "mkdir $TMPDIR/bazel-out && ln -s $TMPDIR/bazel-out bazel-bin && "
        "clang -g main.c work.c -o bazel-bin/far",
    }
    bare, far, library = notes_on(project, files, builds)
    assert "`bare` ran code that was built with no symbols, so" in bare and "do not strip it" in bare
    assert "`far` ran code that was built with no optimisation, so" in far and "`-c opt`" in far
    assert "`libwork.so` ran code that was built with no optimisation and no debug information" in library
    assert "RelWithDebInfo" in library


def test_cargos_dev_profile_and_a_release_whose_only_lines_are_the_standard_librarys(project):
    files = {
        "Cargo.toml": '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/main.rs": RUST,
    }
    builds = {"target/debug/sum": "cargo build --offline", "plain": "rustc -O src/main.rs -o plain"}
    plain, dev = notes_on(project, files, builds)
    assert "`plain` ran code that was built with no debug information, so" in plain
    assert "`sum` ran code that was built with no optimisation, so" in dev and "`--release`" in dev


def test_a_flaw_on_one_side_names_it_and_is_not_repeated_by_the_cause(project):
    builds = {"app": "gcc $(cat flags) main.c work.c -o app"}
    (note,) = notes_on(project, {**FILES, "flags": "-O2 -g"}, builds, {"flags": ""})
    assert note.startswith("On head only, `app` ran") and note.endswith("Build with `-O2 -g`.")
    assert (project.out / "comment.md").read_text().count("debug information") == 1
