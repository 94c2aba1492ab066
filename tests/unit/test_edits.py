from cgci.attribution.edits import Edits
from cgci.attribution.source_profile import SourceFunction
from cgci.model.source import Change, Codebase

SOURCE = (
    "int caller(int n) {\n  return helper(n) + STEP;\n}\nstatic int helper(int n) {\n  return 2 * n;\n}\n"
)
CALLER, HELPER = SourceFunction("a.c", "caller"), SourceFunction("a.c", "helper")


def edits(base, head, path="a.c"):
    sides = (Codebase("", frozenset({path}), {path: text}.get) for text in (base, head))
    return Edits(Change(*sides, {path: path}))


def test_a_stray_line_in_its_caller_does_not_make_an_inlined_function_edited():
    found = edits(SOURCE, SOURCE.replace("STEP", "n"))
    assert found.find_edit(HELPER, base_lines={2, 5}, head_lines={2, 5}) is None
    assert found.find_edit(CALLER, base_lines={2}, head_lines={2}).lines == {2}


def test_nor_does_it_hide_that_the_function_is_new():
    found = edits("int caller(int n) {\n  return n;\n}\n", SOURCE)
    assert found.find_addition(HELPER, {2, 5}).lines == {5}


def test_a_comment_is_no_edit_but_its_like_in_a_raw_string_is():
    source = 'fn url() -> &\'static str {\n    /* a /* nested */ old */\n    r#"a" // one"#\n}\n'
    url, ran = SourceFunction("a.rs", "url"), {"base_lines": {3}, "head_lines": {3}}
    assert edits(source, source.replace("old", "new"), "a.rs").find_edit(url, **ran) is None
    assert edits(source, source.replace("one", "two"), "a.rs").find_edit(url, **ran).lines == {3}
