"""The sides share object files, and the results are the same as if they did not."""

import os
import shutil

import pytest
from projects import config, program

CMAKE = """\
cmake_minimum_required(VERSION 3.16)
project(shared C)
add_executable(bench src/main.c src/same.c src/edited.c)
target_include_directories(bench PRIVATE include)
"""
FILES = {
    "CMakeLists.txt": CMAKE,
    "include/parts.h": "long same(long), edited(long);\n",
    "src/rounds.txt": "100000",
    # It finds its data by its own path, and so differs between the trees.
    "src/main.c": """\
#include <parts.h>
#include <stdio.h>
#include <string.h>
int main(void) {
  char path[999];
  sprintf(path, "%.*s/rounds.txt", (int)(strrchr(__FILE__, '/') - __FILE__), __FILE__);
  long n;
  return fscanf(fopen(path, "r"), "%ld", &n) != 1 || !edited(n);
}
""",
    "src/same.c": "#include <parts.h>\nlong same(long n) { for (volatile long i = 0; i < n; i++); return n; }\n",
    "src/edited.c": "#include <parts.h>\nlong edited(long n) {\n  return same(n) + 1;\n}\n",
}
BUILDS = {
    "cmake": "cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build && cp build/bench .",
    "in place": 'for f in "$PWD"/src/*.c; do $CC -O2 -g -I"$PWD/include" -c "$f"; done; $CC -o bench *.o',
    "own ccache": "for f in src/*.c; do ccache $CC -O2 -g -Iinclude -c $f; done; $CC -o bench *.o",
}


@pytest.mark.parametrize(
    ("build", "compiler", "main_compilations"),
    [("cmake", "gcc", 2), ("cmake", "clang", 2), ("in place", "gcc", 2), ("own ccache", "gcc", 1)],
)
def test_an_unchanged_file_is_compiled_once(project, tmp_path, build, compiler, main_compilations):
    spy, calls = tmp_path / "bin" / compiler, tmp_path / "calls"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho " $* " >> {calls}\nexec {shutil.which(compiler)} "$@"\n')
    spy.chmod(0o755)
    project.commit({**FILES, "cgci.toml": config(BUILDS[build])})
    project.commit({"src/edited.c": FILES["src/edited.c"].replace("+ 1", "+ same(n + 1)")})

    outcome = project.compare(env={"CC": compiler, "PATH": f"{spy.parent}:{os.environ['PATH']}"})

    compiled = [call for call in calls.read_text().splitlines() if " -c " in call and " -E " not in call]
    counts = [sum(f"src/{name}.c " in call for call in compiled) for name in ("same", "edited", "main")]
    assert counts == [1, 2, main_compilations]
    cause = outcome["bench"]["causes"][0]
    assert (cause["function"], cause["file"], cause["line"], cause["edited"]) == (
        "edited",
        "src/edited.c",
        3,
        True,
    )
    assert {f["file"] for f in outcome["bench"]["functions"] if f["name"] == "same"} == {"src/same.c"}
    assert not outcome.result["notes"]


@pytest.mark.parametrize("source", ["k.S", "k.c"])
def test_what_the_assembler_includes_is_never_cached(project, source):
    code = ['.include \\"n.inc\\"', ".globl k", "k: mov $N, %ecx", "1: loop 1b", "ret"]
    inline = "".join(f'__asm__("{line}");\n' for line in code)
    text = inline if source == "k.c" else "\n".join(code).replace("\\", "") + "\n"
    project.commit({source: text, "main.c": "void k(void);\nint main(void) { k(); }\n"})
    toml = config(f'cc -g -c "$PWD/{source}" && cc -O2 -g -o bench main.c k.o')
    assert project.change(".set N, 100000\n", ".set N, 300000\n", toml, file="n.inc").delta() == 200000


def test_a_library_that_both_sides_install_to_one_place_is_still_refused(project, tmp_path):
    shared = tmp_path / "libl.a"
    build = (
        f"cc -O2 -g -c l.c && ar rc l.a l.o && (cp -n l.a {shared} || true) && cc -o bench main.c {shared}"
    )
    project.commit({"main.c": "void l(void);\nint main(void) { l(); }\n"})
    source = "void l(void) {{ for (volatile int i = 0; i < {}; i++); }}\n"
    outcome = project.change(source.format(100000), source.format(300000), config(build), file="l.c")
    assert "oth sides ran the same file" in outcome["bench"]["error"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_file_that_a_headers_macro_embeds_is_never_cached(project, compiler):
    header = r"""#define EMBED(file) __asm__(".data\nrounds:\t.inc" "bin\t\"" file "\"\n.byte 0\n.text")"""
    source = program("spin(atol(rounds));", '#include "embed.h"\nEMBED("n.txt");\nextern char rounds[];')
    project.commit({"embed.h": header, "bench.c": source})
    toml = config(f"{compiler} -O2 -g -c bench.c && {compiler} -o bench bench.o")
    assert project.change("100000", "300000", toml, file="n.txt").verdicts == {"bench": "regression"}
