"""A cause says that a loop is no longer vectorised when the remarks and the code that ran both show it."""

import pytest
from projects import config

from cgci.formats.compiler_remarks import Remark, vectorised_loops
from cgci.languages.registry import outline_file

REMARKS = {"gcc": "-fopt-info-vec-optimized", "clang": "-Rpass=loop-vectorize"}
EACH = "for (int i = 0; i < n; i++)"
ADD, SCAN = f"  {EACH}\n    a[i] += b[i];\n", f"  {EACH}\n    a[i] = a[i - 1] / 3 + b[i];\n"
CARRIED = f"  {EACH}\n    a[i] += b[i] ^ a[i - 1];\n"
LOST = "is no longer vectorised"


def function(name, body, kind=""):
    return f"{kind}void {name}(int *restrict a, int *restrict b, int n) {{\n{body}}}\n"


def main(*names):
    calls = "".join(f"{name}(a + 1, b, 1000); " for name in names)
    declarations = "".join(f"void {name}(int *, int *, int);\n" for name in names)
    return f"{declarations}int a[1001], b[1000];\nint main(void) {{ for (int r = 200; r--;) {{ {calls}}} }}\n"


def causes(project, build, base, head):
    project.commit({**base, "cgci.toml": config(build)})
    project.commit(head)
    outcome = project.compare()
    assert outcome["bench"]["verdict"] == "regression", outcome.stdout + outcome.stderr
    return outcome, {cause["function"]: cause["reason"] for cause in outcome["bench"]["causes"]}


@pytest.mark.parametrize("compiler", REMARKS)
def test_only_the_loops_that_lost_it_are_named(project, compiler):
    """Both `k.c` are compiled in their own folders, so the log cannot tell them apart."""
    compile_here = f"{compiler} -O3 -g -fdiagnostics-color=always {REMARKS[compiler]} -c"
    build = (
        f"(cd one && {compile_here} k.c) && (cd two && {compile_here} k.c) && mkdir out && cd out && "
        f"{compile_here} ../rest.c && cc -O2 -g ../main.c rest.o ../*/k.o -o ../bench"
    )
    inlined = '#include "inline.h"\n' + function("host", "  helper(a, b, n);\n")
    base = {
        "main.c": main("edited", "namesake", "host", "deleted"),
        "one/k.c": function("edited", ADD),
        "two/k.c": function("namesake", ADD),
        "inline.h": function("helper", ADD, "static inline "),
        "rest.c": inlined + function("deleted", ADD + SCAN),
    }
    head = {
        "one/k.c": "// Moved\n// down.\n" + function("edited", CARRIED),
        "two/k.c": function("namesake", ADD + SCAN),
        "inline.h": function("helper", CARRIED, "static inline "),
        "rest.c": inlined + function("deleted", SCAN.replace("/ 3", "/ (b[i] + 3) % 7 / 5")),
    }
    outcome, reasons = causes(project, build, base, head)
    assert reasons["edited"].endswith(f", and the loop at `one/k.c:4` {LOST}")
    assert reasons["helper"].endswith(f", and the loop at `inline.h:2` {LOST}")
    assert LOST not in reasons["namesake"] + reasons["deleted"]
    assert LOST in outcome.comment


@pytest.mark.parametrize(("flags", "is_said"), [(f"-O2 {REMARKS['gcc']}", True), ("-O2", False)])
def test_a_change_of_flags_is_told_unless_it_silences_the_remarks(project, flags, is_said):
    base = {"main.c": main("add"), "add.c": function("add", ADD), "flags": f"-O3 {REMARKS['gcc']}"}
    outcome, reasons = causes(project, "gcc -g $(cat flags) $PWD/*.c -o bench", base, {"flags": flags})
    assert (f"the loop at `add.c:2` {LOST}" in reasons["add"]) == is_said
    assert ("-fopt-info-vec-missed" in outcome.comment) == is_said


def test_one_instance_of_a_template(project):
    source = f"""\
template <class T> __attribute__((noinline)) T total(T *a, int n) {{
  T sum = 0;
  {EACH} sum += a[i];
  return sum;
}}
int a[1000]; short b[1000]; volatile int n = 1000, out;
int main() {{ for (int r = 200; r--;) out = total(a, n) + total(b, n); }}
"""
    slow = source.replace("sum += a[i]", "sum += a[i] ^ (sizeof(T) == 4 ? sum : 0)")
    build = f"g++ -O3 -g {REMARKS['gcc']} sum.cc -o bench"
    _, reasons = causes(project, build, {"sum.cc": source}, {"sum.cc": slow})
    assert next(iter(reasons.values())).endswith(f"a copy of the loop at `sum.cc:3` {LOST}")


def test_only_remarks_on_vectorised_loops_are_read():
    log = [
        b"[1/2] Building\r\x1b[K../src/a b.c:3:21: optimized: loop vectorized using 16 byte vectors\n",
        b"warning: sys@0.1.0: ./c/x.c:9:3: remark: vectorized loop (vectorization width: 4, interleaved)\n",
        b"a.c:4:1: optimized: basic block part vectorized using 16 byte vectors\n",
        b"a.c:5:1: remark: loop not vectorized [-Rpass-missed=loop-vectorize]\n",
        b"a.c:6:1: remark: vectorized loop (vectorization width: 1, interleaved count: 2)\n",
        b"a.c:7:1: note: vectorized 0 loops in function \xff.\n",
    ]
    assert vectorised_loops(log) == [Remark("src/a b.c", 3), Remark("c/x.c", 9)]
    assert Remark("c/x.c", 9).may_be_in("lib/c/x.c", "/t")
    assert not Remark("c/x.c", 9).may_be_in("src/x.c", "/t")


def test_where_loops_end():
    source = "for (;;)\n if (a) b();\n else {\n  while (c) d(';');\n }\ndo {\n e();\n} while (f);\n"
    assert outline_file(source, "a.c").loops == [range(1, 6), range(4, 5), range(6, 9)]
