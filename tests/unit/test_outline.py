import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cgci.languages.registry import outline_file

CPP = """\
#define TWICE(x) \\
  (2 * (x))
namespace app {
constexpr int kSize = 4;  // } not a brace
struct Box {
  int width = 0;
  Box &operator=(const Box &other);
  void grow(int by = 1) const noexcept { char brace = '}'; }
};
template <class T>
static T *
make(T seed) {
  const int local = 3;
  return [&] { return "{"; }();
}
}
"""
RUST = """\
const TABLE: [u8; 2] = [
    1, 2];
impl<'a, F: Fn(u8)> Reader<'a, F> {
    #[inline]
    fn take(&'a self, bytes: [u8; 4]) -> &'a str {
        if true { "" } else { "}" }
    }
}
"""


def spans(extents):
    return [(name, lines[0], lines[-1]) for name, lines in extents]


def test_cpp():
    assert spans(outline_file(CPP, "a.cpp").functions) == [("grow", 8, 8), ("make", 10, 15)]
    assert spans(outline_file(CPP, "a.cpp").constants) == [("TWICE", 1, 2), ("kSize", 4, 4)]


def test_rust():
    assert spans(outline_file(RUST, "a.rs").functions) == [("take", 4, 7)]
    assert spans(outline_file(RUST, "a.rs").constants) == [("TABLE", 1, 2)]


@pytest.mark.parametrize(
    ("path", "statement"),
    [
        ("a.cpp", 'puts(R"(a " } /* )");'),
        ("a.cpp", 'puts(u8R"end( )" { )end");'),
        ("a.cpp", "if (n > 1'000) { n = '}'; }"),
        ("a.cpp", "if (n > 0xFF'FF) { n = u8'{' + '\\''; }"),
        ("a.c", 'puts("\\\\"); /* /* do not nest } */'),
        ("a.c", 'puts(FOOBAR"(");'),
        ("a.rs", 'let s = r#"a " } /* "#;'),
        ("a.rs", 'let s = (r"\\", br##"{ "# "##);'),
        ("a.rs", "'a: loop { f::<'a,'_>('}', b'\"'); }"),
        ("a.rs", "/* a /* nested */ } */ let n = 1_000;"),
        ("a.rs", 'let s = "é→"; // }'),
    ],
)
def test_brackets_and_quotes_in_literals_and_comments_hide_no_function(path, statement):
    keyword = "fn" if path == "a.rs" else "void"
    source = f"{keyword} first() {{\n  {statement}\n  }}\n{keyword} second() {{\n  {statement}\n  }}\n"
    assert spans(outline_file(source, path).functions) == [("first", 1, 3), ("second", 4, 6)]


@pytest.mark.parametrize(
    ("path", "source", "significant"),
    [
        ("a.cpp", 'a = R"(" // kept\n)"; // gone \\\n too\n\nb;', {1: 'a=R"("//kept', 2: ')";', 5: "b;"}),
        ("a.c", "#error don't\n/* gone\n*/ a;", {1: "#errordon't", 3: "a;"}),
        ("a.rs", "/// gone\nuse /* a /* b */\n c */ d;\n", {2: "use", 3: "d;"}),
    ],
)
def test_significant_text(path, source, significant):
    assert outline_file(source, path).significant_text() == significant


@pytest.mark.parametrize(
    "opening",
    [
        "#if A\n  while (a) {\n#elif B\n  while (b) {\n#else\n  while (c) {\n#endif\n",
        "#if 0\n  if (a) { {\n#else\n#  ifdef B\n  while (b) {\n#  else\n  while (c) {\n#  endif\n#endif\n",
        "  while (a\n#ifdef B\n  && b) {\n#else\n  ) {\n#endif\n",
    ],
)
def test_branches_that_each_open_a_brace(opening):
    outline = outline_file(f"void f() {{\n{opening}  }}\n  }}\nvoid g() {{}}\n", "a.c")
    last = opening.count("\n") + 3
    assert spans(outline.functions) == [("f", 1, last), ("g", last + 1, last + 1)]
    assert [loop[-1] for loop in outline.loops] == [last - 1]


def test_balanced_branches_are_all_read():
    source = "#if A\nint fast() { }\n#else\nint slow() { }\n#endif\n#endif\n"
    assert spans(outline_file(source, "a.c").functions) == [("fast", 2, 2), ("slow", 4, 4)]


def test_the_first_column_ends_a_function_only_where_braces_do_not_balance():
    closed_by_a_macro = "void f() {\n  for (;;) {\n  END\n}\nvoid g() {\n}\n"
    assert spans(outline_file(closed_by_a_macro, "a.c").functions) == [("f", 1, 4), ("g", 5, 6)]
    assert spans(outline_file("void f() {\nif (a) {\n}\nb();\n}\n", "a.c").functions) == [("f", 1, 5)]


@pytest.mark.parametrize(
    ("head", "name"),
    [
        ("API(char *) print(const item *it)", "print"),
        ("__attribute__((noipa)) static int INTERNAL step(void)", "step"),
        ("API state *(new_state) (void)", "new_state"),
        ("static void GCTM(state *s)", "GCTM"),
        ("int add(a, b) int a; int b;", "add"),
        ("TEST(suite, name)", ""),
        ("void Table::flush() const LOCKS_EXCLUDED(mutex)", "flush"),
        ("Box::Box(int n) : width{n}, height(n), depth{n}", "Box"),
        ("Box::~Box()", "~Box"),
        ("bool operator<(A a, A b)", "operator<"),
        ("int operator()(int n) const", "operator()"),
        ("explicit operator bool() const", "operator bool"),
        ("template <class T = int> auto begin(T t) noexcept(true) -> decltype(t.first())", "begin"),
        ("template <class T> requires (sizeof(T) > 1) void put(T t) requires Small<T>", "put"),
        ("std::function<void(int)> make<char>()", "make"),
        ("auto twice = [](int n)", ""),
    ],
)
def test_heads_of_functions(head, name):
    source = f"BEGIN_NAMESPACE(a) namespace b {{ struct ALIGNED(16) RGB {{ public:\n{head} {{\n}}\n}}; }}\n"
    assert spans(outline_file(source, "a.hpp").functions) == [(name, 2, 3)]


def test_constants_of_c():
    source = """\
#define OPEN(x) void x() { /* a comment
  carries it on */ \\
  while (1) {
enum { small = 1, plain,
       LARGE = MAX(2, 3) };
static const char *const names[] = {
  "a;", "b" };
constexpr int braced{3};
int counter = 0;
struct Shape { virtual int area() const = 0; };
"""
    outline = outline_file(source, "a.h")
    expected = [("OPEN", 1, 3), ("small", 4, 4), ("LARGE", 5, 5), ("names", 6, 7), ("braced", 8, 8)]
    assert (spans(outline.constants), outline.functions, outline.loops) == (expected, [], [])


def test_an_else_belongs_to_a_loop_only_with_its_if():
    source = "if (a)\n for (;;) b();\nelse\n do\n  c();\n while (d);\nwhile (e);\n"
    assert outline_file(source, "a.c").loops == [range(2, 3), range(4, 7), range(7, 8)]


def test_rust_items_inside_macros():
    source = """\
macro_rules! getters {
    ($($name:ident),*) => { $(
        #[inline]
        fn $name(&self) -> [u8; 2] {
        }
    )* };
}
cfg_if! { if #[cfg(unix)] {
    static ref LIMIT: usize = 4;
    fn declared();
    pub const fn outer<const N: usize>() {
        const LOCAL: u8 = 1;
        fn inner() {}
    }
} }
"""
    outline = outline_file(source, "a.rs")
    assert spans(outline.functions) == [("$name", 3, 5), ("outer", 11, 14)]
    assert spans(outline.constants) == [("getters", 1, 7), ("LIMIT", 9, 9)]


def test_rust_loops():
    source = "impl A for B { fn f() {\n for a in b {\n  while c {}\n }\n loop {}\n} }\n"
    assert outline_file(source, "a.rs").loops == [range(2, 5), range(3, 4), range(5, 6)]


def test_a_file_with_an_unknown_suffix_is_known_by_its_text():
    assert spans(outline_file(RUST, "table.in").functions) == [("take", 4, 7)]
    assert spans(outline_file(CPP, "ops.def").functions) == [("grow", 8, 8), ("make", 10, 15)]


@pytest.mark.parametrize(("path", "head"), [("a.c", "void f()"), ("a.rs", "fn f()")])
@pytest.mark.parametrize(("opener", "closer"), [("{", "}"), ("while (a) {", "}"), ("m!(", ")")])
def test_deep_nesting(path, head, opener, closer):
    depth = 20_000
    outline = outline_file(f"{head} {{\n{opener * depth}{closer * depth};\n}}\n", path)
    assert spans(outline.functions) == [("f", 1, 3)]
    assert len(outline.loops) == (depth if "while" in opener else 0)


@pytest.mark.parametrize("path", ["a.c", "a.rs"])
@pytest.mark.parametrize("piece", ['R"(', 'r#"', '"\\', "/* ", "for (;;) ", "operator ", "a{},"])
def test_what_is_never_closed_is_not_read_over_and_over(path, piece):
    started = time.process_time()
    outline = outline_file(piece * 40_000, path)
    assert outline.lines and not outline.functions and not outline.constants and len(outline.loops) <= 40_000
    assert time.process_time() - started < 10


def test_a_huge_file_is_taken_as_bare_lines():
    outline = outline_file("fn f() {}\n" + "0, " * 6_000_000, "a.rs")
    assert (outline.words(1), outline.function_at(1)) == (["fn", "f"], None)


def test_a_long_rust_file_is_read_to_its_end():
    source = "".join(f'/// {"→" * (n % 50)}\nfn f() {{ r#"{"é" * n}"#; }} // →\n' for n in range(0, 9000, 7))
    outline = outline_file(source, "a.rs")
    assert len(outline.functions) == len(outline.significant_text()) == source.count("fn")


def test_threads_can_outline_at_once():
    def count_functions(copies):
        return len(outline_file(RUST * copies, "a.rs").functions)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(count_functions, range(100, 132))) == list(range(100, 132))


def test_only_rust_source_loads_tree_sitter():
    code = (
        "import sys, cgci.pipeline.compare, cgci.cli.commands.diff; from cgci.languages import registry\n"
        "registry.outline_file('void f() {}', 'a.c').functions; sys.exit('tree_sitter' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
