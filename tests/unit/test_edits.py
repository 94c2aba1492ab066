from cgci.attribution.edits import Edits
from cgci.model.source import Change, Codebase

SOURCE = (
    "int caller(int n) {\n  return helper(n) + STEP;\n}\nstatic int helper(int n) {\n  return 2 * n;\n}\n"
)


def edits(base, head):
    sides = (Codebase("", frozenset({"a.c"}), {"a.c": text}.get) for text in (base, head))
    return Edits(Change(*sides, {"a.c": "a.c"}))


def test_a_stray_line_in_its_caller_does_not_make_an_inlined_function_edited():
    found = edits(SOURCE, SOURCE.replace("STEP", "n"))
    assert found.to("a.c", "helper", {2, 5}, {2, 5}) is None
    assert found.to("a.c", "caller", {2}, {2}).lines == {2}


def test_nor_does_it_hide_that_the_function_is_new():
    found = edits("int caller(int n) {\n  return n;\n}\n", SOURCE)
    assert found.adds("a.c", "helper", {2, 5}).lines == {5}
