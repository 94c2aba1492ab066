"""One sample is not a verdict."""

import pytest
from projects import config, program

LUCKY = """
    #include <sys/random.h>
    __attribute__((noinline)) void by_chance(unsigned n) { for (volatile unsigned i = 0; i < n; i++); }
    unsigned draw(void) { unsigned n; getrandom(&n, sizeof n, 0); return n; }
"""
MATRIX = "static volatile int m[1024][1024]; for (int i = 0; i < 1024; i++) for (int j = 0; j < 1024; j++) m[{}][{}]++;"


def test_a_change_inside_the_spread_is_noisy(project):
    body = "spin(3000000); by_chance(draw() % 150000);"
    outcome = project.change(program(body, LUCKY), program(f"draw(); {body}", LUCKY))
    benchmark = outcome["bench"]
    assert (benchmark["verdict"], benchmark["varying"], outcome.status) == ("noisy", ["by_chance"], 0)
    assert benchmark["spread"] > 2 and "`by_chance`" in outcome.comment


def test_differences_that_scatter_far_past_the_limit_are_not_compared(project):
    body = "spin(500000); by_chance(draw() % 400000);"
    outcome = project.change(program(body, LUCKY), program(f"draw(); {body}", LUCKY))
    assert (outcome["bench"]["verdict"], outcome["bench"]["reason"], outcome.status) == (
        "not-compared",
        "scattered",
        1,
    )
    assert "`by_chance`" in outcome.comment and "Fix its seed" in outcome.comment


def test_a_steady_share_of_a_random_amount_is_a_regression(project):
    body = "spin((2000 + draw() % 2000) * {});"
    assert project.change(program(body.format(100), LUCKY), program(body.format(110), LUCKY)).verdicts == {
        "bench": "regression"
    }


def test_the_loader_does_not_dilute_a_small_programs_own_work(project):
    source = "#include <iostream>\nint main() {{ for (volatile int i = 0; i < {}; i = i + 1); }}"
    toml = config("c++ -O2 -g -o bench bench.cc")
    outcome = project.change(source.format(1000), source.format(2500), toml, file="bench.cc")
    assert 0 < outcome.delta() < 0.01 * outcome["bench"]["base"]["Ir"]
    assert outcome["bench"]["verdict"] == "regression" and "instructions of its own" in outcome.comment


def test_an_inlined_rep_is_counted_as_the_vector_loop_that_it_rivals(project):
    before = """
        static char bytes[1 << 15];
        __attribute__((noipa)) void by_rep(long n) { char *p = bytes; __asm__ volatile("rep stosb" : "+D"(p), "+c"(n) : "a"(1) : "memory"); }
        __attribute__((noipa)) void by_loop(long n) { for (volatile long *p = (long *)bytes; n; n -= 8) *p++ = 1; }
    """
    body = "for (int i = 0; i < 100; i++) argc == 1 ? by_loop(N) : by_rep(N);"
    toml = config(top="wall-time = false", bench="./bench", larger="./bench larger")
    base = program(body, f"#define N 16384\n{before}")
    head = program("for (int i = 0; i < 100; i++) by_rep(argc * N);", f"#define N 16384\n{before}")
    outcome = project.change(base, head, toml)
    assert outcome.delta() > 0 and outcome.verdicts == {"bench": "improvement", "larger": "regression"}


def test_a_change_beyond_the_spread_is_a_regression(project):
    body = "spin({}); by_chance(draw() % 10000);"
    outcome = project.change(
        program(body.format(500000), LUCKY), program("draw();" + body.format(550000), LUCKY)
    )
    assert outcome["bench"]["verdict"] == "regression" and outcome["bench"]["draws"] > 2


def test_a_static_program_that_pinning_cannot_reach_is_not_a_false_alarm(project):
    source = program("spin(5000000); by_chance(draw() % 500000);", LUCKY)
    outcome = project.change(source, source, config("cc -O2 -g -static bench.c -o bench"))
    assert outcome["bench"]["verdict"] in ("noisy", "unchanged")


def test_a_cost_that_follows_the_stack_is_not_a_regression(project):
    body = "char here[{}]; spin(500000 + ((long)here % 4096 < 2048) * 50000);"
    outcome = project.change(program(body.format(16)), program(body.format(16 + 2048)))
    assert outcome["bench"]["verdict"] == "noisy" and outcome["bench"]["spread"] > 5


def test_a_static_string_that_moves_to_a_pages_end_is_not_a_regression(project):
    text = 'static struct {{ char gap[{}], a[8], b[8]; }} __attribute__((aligned(4096))) s = {{"", "abcdef", "abcdeg"}};'
    body = "char *volatile a = s.a; for (int i = 0; i < 200000; i++) argc += strcmp(a, s.b) > 0; return argc > 1;"
    outcome = project.change(program(body, text.format(64)), program(body, text.format(4080)))
    assert outcome.delta() > 200000
    assert outcome["bench"]["verdict"] == "noisy" and "lie in memory" in outcome.comment


STRINGS = 'static struct {{ char gap[{}], a[8], b[8]; }} __attribute__((aligned(4096))) s = {{"", "abcdef", "abcdeg"}};'
COMPARE_STRINGS = "char *volatile a = s.a; volatile int sum = 0; for (int i = 0; i < 100000; i++) sum += strcmp(a, s.b) > 0;"
WALK = """
    __attribute__((noipa)) void walk(void) {{
      static volatile int cells[1 << 22]; volatile long stride = {};
      for (long i = 0, step = stride; i < 500000; i++) cells[i * step % (1 << 22)]++;
    }}
"""
COUNT = "__attribute__((noipa)) void count(void) {{\n  for (volatile int i = 0; i < {}; i++);\n}}\n"


def outcomes(benchmark):
    return {finding["metric"]: finding["outcome"] for finding in benchmark["findings"]}


def test_layout_in_one_metric_does_not_hide_a_regression_in_another(project):
    base, head = (
        program(f"{COMPARE_STRINGS} walk();", STRINGS.format(gap) + WALK.format(stride))
        for gap, stride in ((64, 1), (4080, 1031))
    )
    benchmark = project.change(base, head)["bench"]
    assert (benchmark["verdict"], outcomes(benchmark)) == ("regression", {"Ir": "layout", "cycles": "rose"})
    assert benchmark["causes"][0]["function"] == "walk"


def test_layout_that_saves_instructions_does_not_hide_a_rise_in_them(project):
    base, head = (
        program(f"{COMPARE_STRINGS} count();", STRINGS.format(gap) + COUNT.format(rounds))
        for gap, rounds in ((4080, 100000), (64, 140000))
    )
    outcome = project.change(base, head)
    assert outcome.delta() < 0 and outcomes(outcome["bench"])["Ir"] == "rose"
    assert outcome["bench"]["causes"][0]["function"] == "count"
    assert "more instructions" in outcome.comment.splitlines()[0] and "is set aside" in outcome.comment


def test_the_metric_furthest_past_its_limit_leads_and_another_cause_is_told_too(project):
    base, head = (
        program("count(); walk();", COUNT.format(rounds) + WALK.format(stride))
        for rounds, stride in ((10000, 1), (25000, 1031))
    )
    outcome = project.change(base, head)
    causes = {finding["metric"]: finding["causes"][0]["function"] for finding in outcome["bench"]["findings"]}
    assert (outcome["bench"]["event"], causes) == ("cycles", {"Ir": "count", "cycles": "walk"})
    headline, *_ = outcome.comment.splitlines()
    assert "estimated cycles" in headline and outcome.comment.index("`walk`") < outcome.comment.index(
        "`count`"
    )


def test_a_function_named_like_a_string_routine_is_the_projects_own(project):
    base, head = (
        program("stringify();", COUNT.format(n).replace("count", "stringify")) for n in (100000, 120000)
    )
    outcome = project.change(base, head)
    assert (outcome["bench"]["verdict"], outcome.runs()) == ("regression", 2)


def test_a_dearer_string_routine_is_not_taken_for_layout(project):
    before = "static char a[4096] __attribute__((aligned(4096))), b[4096] __attribute__((aligned(4096)));"
    body = "memset(a, 'x', 3000); memset(b, 'x', 3000); char *volatile p = a; volatile int sum = 0; for (int i = 0; i < 20000; i++) sum += {};"
    base, head = (program(body.format(call), before) for call in ("strcmp(p, b)", "strncmp(p, b, 4096)"))
    assert project.change(base, head).verdicts == {"bench": "regression"}


def test_more_work_in_a_string_routine_is_a_regression(project):
    body = "static char a[9000], b[9000]; volatile int n = {}; for (int i = 0; i < 9000; i++) argc += memcmp(a, b, n); return argc > 1;"
    before = "#define static static __attribute__((used))"
    outcome = project.change(program(body.format(200), before), program(body.format(900), before))
    assert outcome["bench"]["verdict"] == "regression"


def test_swapped_loops_regress_in_cycles_alone(project):
    toml = config("cc -O1 -g bench.c -o bench")
    outcome = project.change(
        program(MATRIX.format("i", "j")), program(MATRIX.format("j", "i")), toml, "--threshold=50"
    )
    assert (outcome["bench"]["verdict"], outcome["bench"]["event"]) == ("regression", "cycles")
    assert outcome.delta(event="D1mr") > 900000 and "more estimated cycles" in outcome.comment


def test_functions_that_collide_in_the_instruction_cache_are_not_a_regression(project):
    def spaced(alignment):
        functions = "".join(
            f"__attribute__((noipa, aligned({alignment}))) void f{i}(void) {{}}\n" for i in range(12)
        )
        return program(
            f"for (int i = 0; i < 100000; i++) {{ {''.join(f'f{i}();' for i in range(12))} }}", functions
        )

    outcome = project.change(spaced(64), spaced(4096), config(top="wall-time = false"))
    assert outcome.delta(event="cycles") > 0.05 * outcome["bench"]["base"]["cycles"]
    assert (outcome["bench"]["verdict"], outcome.runs()) == ("noisy", 1)


@pytest.mark.parametrize(
    ("base", "head", "changed"),
    [
        ('spin(900000); puts("right");', 'spin(100000); puts("wrong");', True),
        ('puts("right");', 'puts("wrong");', True),
        ('printf("%d", getpid());', 'printf("%d", getpid());', False),
        ("puts(getcwd(NULL, 0));", "puts(getcwd(NULL, 0));", False),
    ],
    ids=["faster because broken", "same cost", "never repeats", "own path"],
)
def test_changed_output(project, base, head, changed):
    outcome = project.change(program(base + "spin(200000);"), program(head + "spin(200000);"))
    assert outcome["bench"]["output_changed"] == changed == ("output changed" in outcome.comment)
