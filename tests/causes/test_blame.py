"""Each way in which a table of self cost blames the wrong code, as a small real program."""

import pytest
from projects import config, program

WORK = "__attribute__((noipa)) void work(int n) { for (volatile int i = 0; i < n; i++); }\n"
LOOP = "for (int i = 0; i < 20000; i++) "


def blame(project, files, edits, build="cc -O2 -g -o bench *.c", **keys):
    """`edits` are replacements in the one file that has the text."""
    project.commit({**files, "cgci.toml": config(build, bench={"run": "./bench", **keys})})
    for old, new in edits.items():
        (name,) = [name for name, text in files.items() if old in text]
        files = {**files, name: files[name].replace(old, new)}
    project.commit(files)
    outcome = project.compare()
    assert outcome["bench"]["causes"], outcome.stdout + outcome.stderr
    return outcome, outcome["bench"]["causes"][0]


def line_of(project, file, text):
    return next(n for n, line in enumerate((project.root / file).read_text().split("\n"), 1) if text in line)


def test_sources_under_bazels_folder_are_the_projects(project):
    files = {"bench.c": program("work(900000);", WORK)}
    build = 'cc -O2 -g -fdebug-prefix-map="$PWD"=/proc/self/cwd -o bench bench.c'
    _, cause = blame(project, files, {"(int n) {": "(int n) { n *= 2;"}, build)
    assert (cause["function"], cause["file"], cause["edited"]) == ("work", "bench.c", True)


def test_link_time_optimisation_keeps_the_first_functions_file(project):
    files = {"a.c": WORK, "bench.c": program("work(900000);", "void work(int);")}
    _, cause = blame(
        project, files, {"(int n) {": "(int n) { n *= 2;"}, "gcc -flto -O2 -g -o bench bench.c a.c"
    )
    assert (cause["function"], cause["file"], cause["line"]) == ("work", "a.c", 1)


@pytest.mark.parametrize("compiler", ["gcc", "clang", "gcc -flto"])
def test_library_cost_belongs_to_the_inlined_function_that_calls_it(project, compiler):
    header = "static inline int sample(int i) {\n  char *volatile p = 0;\n  return i + !p;\n}\n"
    files = {
        "sample.h": header,
        "bench.c": program(f"{LOOP} work(sample(i) & 31);", f'#include "sample.h"\n{WORK}'),
    }
    edits = {"= 0;\n  return i + !p;": "= malloc(40);\n  free(p);\n  return i + 1;"}
    outcome, cause = blame(project, files, edits, f"{compiler} -O2 -g -w -o bench bench.c")
    assert (cause["function"], cause["file"], cause["edited"]) == ("sample", "sample.h", True)
    assert {(part["name"], part["line"], part["head_calls"]) for part in cause["parts"] if part["name"]} == {
        ("malloc", 2, 20000),
        ("free", 3, 20000),
    }
    assert cause["delta"] == pytest.approx(outcome.delta(), rel=0.05)
    assert "0 → 20,000" in cause["reason"] and "20,000 more allocations" in outcome.stdout


def test_a_caller_that_calls_an_untouched_function_more_often(project):
    before = (
        f"{WORK}__attribute__((noipa)) void step(void) {{\n  int times = 1;\n  while (times--) work(20);\n}}"
    )
    _, cause = blame(project, {"bench.c": program(f"{LOOP} step();", before)}, {"times = 1": "times = 2"})
    assert (cause["function"], cause["line"]) == ("step", line_of(project, "bench.c", "times = 2"))
    assert cause["reason"] == "calls `work` more often (20,000 → 40,000)"


def test_an_optimised_function_whose_own_cost_rises(project):
    before = f"{WORK}__attribute__((noipa)) void store(int i) {{\n  work(100);\n}}"
    outcome, cause = blame(
        project,
        {"bench.c": program(f"{LOOP} store(i);", before)},
        {"  work(100);": "  if (i % 64 == 0) work(100);"},
    )
    assert (outcome["bench"]["verdict"], cause["function"]) == ("improvement", "store") and cause["delta"] < 0


def test_a_rename_a_move_and_a_comment_beside_a_real_change(project):
    helper = "void work(int);\nvoid {}(void) {{\n  work(30);\n}}\n"
    main = "void {0}(void), work(int);\n__attribute__((noipa)) void slow(void) {{\n  work({1});\n}}"
    project.commit(
        {
            "work.c": WORK,
            "old.c": helper.format("tidy"),
            "bench.c": program(f"{LOOP} tidy(), slow();", main.format("tidy", 10)),
            "cgci.toml": config(),
        }
    )
    project.commit(
        {
            "old.c": None,
            "new.c": "/* Moved. */\n" + helper.format("clean"),
            "bench.c": program(f"{LOOP} clean(), slow();", main.format("clean", 14)),
        }
    )
    assert [cause["function"] for cause in project.compare()["bench"]["causes"]] == ["slow"]


def test_static_functions_of_one_name_stay_apart(project):
    unit = "__attribute__((noipa)) static void step(void) {{\n  for (volatile int i = 0; i < {}; i++);\n}}\nvoid {}(void) {{ step(); }}\n"
    files = {
        "a.c": unit.format(51, "a"),
        "b.c": unit.format(52, "b"),
        "bench.c": program(f"{LOOP} a(), b();", "void a(void), b(void);"),
    }
    outcome, _ = blame(project, files, {"< 51": "< 81", "< 52": "< 42"})
    assert [(c["function"], c["file"], c["delta"] > 0) for c in outcome["bench"]["causes"]] == [
        ("step", "a.c", True),
        ("step", "b.c", False),
    ]


def test_recursion_never_makes_a_share_larger_than_the_whole(project):
    before = f"{WORK}void odd(int);\n__attribute__((noipa)) void even(int n) {{\n  work(5);\n  if (n) odd(n - 1), odd(n - 1);\n}}\n__attribute__((noipa)) void odd(int n) {{ even(n); work(9); }}"
    outcome, cause = blame(project, {"bench.c": program("even(14);", before)}, {"work(5)": "work(8)"})
    assert cause["function"] == "even" and cause["delta"] == pytest.approx(outcome.delta(), rel=0.02)


def test_a_changed_macro_is_traced_to_its_user_past_a_trivial_edit(project):
    before = f'#include "size.h"\n{WORK}__attribute__((noipa)) void fill(void) {{\n  work(ROUNDS);\n}}'
    files = {
        "size.h": "#define SIZE 10\n#define ROUNDS (2 * SIZE)\n",
        "bench.c": program(f'fputs("v1", stderr);\n{LOOP} fill();', before),
    }
    _, cause = blame(project, files, {"SIZE 10": "SIZE 15", '"v1"': '"v2"'})
    assert (cause["function"], cause["through"]) == ("fill", "ROUNDS")


def test_a_cheap_edit_that_makes_other_code_dear(project):
    before = "__attribute__((noipa)) int hash(int i) {\n  return i & 15;\n}\n__attribute__((noipa)) void find(int i) { for (volatile int n = hash(i); n; n--); }"
    _, cause = blame(project, {"bench.c": program(f"{LOOP} find(i);", before)}, {"i & 15": "i & 31"})
    assert cause["function"] == "hash" and "the untouched `find`" in cause["reason"]


def test_a_change_that_no_edited_function_explains(project):
    files = {
        "Makefile": "bench: CFLAGS = -O2 -g -DN=20\nbench:",
        "bench.c": program(f"{LOOP} work(N);", WORK),
    }
    outcome, cause = blame(project, files, {"N=20": "N=30"}, "make")
    assert (cause["function"], cause["edited"]) == ("work", False) and "No edited function" in outcome.comment


def test_cycles_are_blamed_on_the_misses(project):
    before = "static volatile int m[1024][1024];\n__attribute__((noipa)) void scan(void) {\n  for (int n = 0; n < 1 << 20; n++)\n    m[n >> 10][n & 1023]++;\n}"
    edits = {"m[n >> 10][n & 1023]": "m[n & 1023][n >> 10]"}
    outcome, cause = blame(project, {"bench.c": program("scan();", before)}, edits, limits={"Ir": 50})
    assert (outcome["bench"]["event"], cause["function"], cause["line"]) == (
        "cycles",
        "scan",
        line_of(project, "bench.c", "]++"),
    )
    assert (
        "L1 cache misses" in cause["reason"] and "high" in cause["reason"] and "in order" in cause["remedy"]
    )


def test_mispredicted_branches_are_mentioned(project):
    before = "volatile int sink;\n__attribute__((noipa)) void pick(unsigned x) {\n  for (int i = 0; i < 200000; i++) {\n    x = x * 1664525 + 1013904223;\n    sink = x;\n  }\n}"
    _, cause = blame(
        project, {"bench.c": program("pick(1);", before)}, {"sink = x;": "sink = x; if (x >> 31) sink = i;"}
    )
    assert "mispredicted branches" in cause["reason"]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_templates_and_lambdas_are_charged_to_the_function_that_wrote_them(project, compiler):
    source = """
#include <algorithm>
#include <string>
#include <vector>
namespace app {
void order(std::vector<std::string> &names) {
  std::sort(names.begin(), names.end(), [](const std::string &a, const std::string &b) {
    return a < b;
  });
}
}
int main() {
  std::vector<std::string> names;
  for (int i = 0; i < 3000; i++) names.push_back(std::string(20, 'x') + std::to_string(i * 7919 % 3001));
  app::order(names);
}
"""
    _, cause = blame(
        project,
        {"bench.cpp": source},
        {"return a < b;": "return a.substr(1) < b.substr(1);"},
        f"{compiler} -O2 -g bench.cpp -o bench",
    )
    assert cause["function"].startswith("app::order") and cause["line"] == 8


def test_rusts_standard_library_is_charged_to_the_crate(project):
    source = """
struct Words(Vec<String>);
impl Words {
    fn longest(&self) -> usize {
        self.0.iter().map(|word| word.len()).max().unwrap()
    }
}
fn main() {
    let words = Words((0..9000 * std::env::args().count()).map(|i| i.to_string()).collect());
    println!("{}", words.longest());
}
"""
    outcome, cause = blame(
        project, {"bench.rs": source}, {"word.len()": "word.to_uppercase().len()"}, "rustc -O -g bench.rs"
    )
    assert "longest" in cause["function"] and (cause["file"], cause["line"]) == ("bench.rs", 5)
    assert "`bench::Words::longest`" in outcome.comment


@pytest.mark.parametrize(
    ("flags", "function", "advice"),
    [("", "work", "no debug information"), ("-s", "(no symbol) bench", "no symbols")],
)
def test_less_information_gives_a_rougher_answer_and_says_so(project, flags, function, advice):
    outcome, cause = blame(
        project,
        {"bench.c": program(f"{LOOP} work(20);", WORK)},
        {"i < n; i++); }\n\n": "i < n + 9; i++); }\n\n"},
        f"cc -O2 {flags} bench.c -o bench",
    )
    assert (cause["function"], cause["line"]) == (function, None) and advice in outcome.comment


def test_a_function_that_is_renamed_and_edited_at_once(project):
    def source(name, rounds):
        return program(
            f"{LOOP}\n  {name}(i);",
            f"{WORK}static void {name}(int i) {{\n  work(i & 3);\n  work({rounds});\n}}",
        )

    outcome = project.change(source("is_quoted", 10), source("needs_escaping", 20))
    assert [cause["function"] for cause in outcome["bench"]["causes"]] == ["needs_escaping"]


@pytest.mark.parametrize(
    ("kept", "blamed"), [("work(50);", "check"), ("", "step")], ids=["adds work", "takes over work"]
)
def test_a_new_function_is_the_cause_unless_it_was_only_split_off(project, kept, blamed):
    step = "__attribute__((noipa)) void step(void) {\n  work(50);\n}"
    check = f"__attribute__((noipa)) void check(void) {{\n  work({9 if kept else 59});\n}}\n"
    outcome = project.change(
        program(f"{LOOP} step();", WORK + step),
        program(f"{LOOP} step();", WORK + check + step.replace("work(50);", f"check(); {kept}")),
    )
    assert outcome["bench"]["causes"][0]["function"] == blamed


def test_a_new_guard_is_pointed_at_and_not_a_brace_or_a_bystander(project):
    before = (
        f"{WORK}__attribute__((noipa)) void close_all(int i) {{\n  volatile int top = i;\n  work(40);\n}}"
    )
    edits = {"top = i;\n  work(40);": "top = i + 1;\n  if (i % 8 == 0)\n  {\n  work(40);\n  }"}
    _, cause = blame(project, {"bench.c": program(f"{LOOP} close_all(i);", before)}, edits)
    assert cause["line"] == line_of(project, "bench.c", "i % 8")


def test_an_inlined_file_local_function_keeps_its_name(project):
    source = """
namespace {
inline bool same(const volatile char *a, const char *b) {
  for (int i = 0; i < 20; i++) if (a[i] != b[i]) return false;
  return true;
}
}
struct Node { char name[64]; __attribute__((noipa)) int find(const char *wanted) { return name[63] ? 0 : 7 * same(name, wanted); } };
int main() { static Node node, other; for (int i = 0; i < 20000; i++) node.find(other.name); }
"""
    outcome, _ = blame(
        project, {"bench.cpp": source}, {"i < 20;": "i < 40;"}, "g++ -O2 -g bench.cpp -o bench"
    )
    assert [cause["function"] for cause in outcome["bench"]["causes"]] == ["same"]


def test_an_unrelated_edit_is_not_blamed_for_a_change_of_data(project):
    before = f"{WORK}__attribute__((noipa)) int report(int x) {{\n  return x + 1;\n}}"
    source = program('int n; fscanf(fopen("size.txt", "r"), "%d", &n); work(n); report(n);', before)
    outcome, cause = blame(
        project, {"bench.c": source, "size.txt": "200000"}, {"200000": "400000", "x + 1": "x + 2"}
    )
    assert cause["function"] == "work" and "also touches `size.txt`" in outcome.comment
