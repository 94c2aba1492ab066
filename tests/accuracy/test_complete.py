"""Every thread and process is counted once, and nothing else is."""

import pytest
from projects import CC, config, program

WAYS = {
    "alone": ("", 1),
    "thread": ("pthread_t t; pthread_create(&t, NULL, work, NULL); pthread_join(t, NULL);", 2),
    "fork": ("if (!fork()) { work(0); _exit(0); } wait(NULL);", 2),
    "orphan": ("if (!fork()) { setsid(); usleep(300000); work(0); }", 2),
    "vfork": ("if (!vfork()) execv(self[0], self); wait(NULL);", 2),
    "system": ('system("./bench alone");', 2),
    "popen": ('pclose(popen("./bench alone", "r"));', 2),
    "spawn": ("pid_t p; posix_spawn(&p, self[0], NULL, NULL, self, environ); wait(NULL);", 2),
    "exec": ("execv(self[0], self);", 2),
    "chain": ('self[1] = "exec"; execve(self[0], self, self + 2);', 3),
    "relay": ('self[1] = "fork"; execv(self[0], self);', 3),
}
STARTS_OTHERS = program(
    'char *self[] = {"./bench", "alone", NULL};\nwork(0);\n'
    + "\n".join(f'if (!strcmp(argv[1], "{name}")) {{ {code} }}' for name, (code, _) in WAYS.items()),
    "#include <pthread.h>\n#include <spawn.h>\n#include <sys/wait.h>\nvoid *work(void *_) { spin(1000000); return _; }",
)


def spun(benchmark):
    return sum(function["head"]["Ir"] for function in benchmark["functions"] if function["name"] == "spin")


@pytest.mark.parametrize("linking", ["", "-static"])
def test_each_way_of_starting_work(project, linking):
    toml = config(f"{CC} {linking}", **{name: f"./bench {name}" for name in WAYS})
    outcome = project.change(STARTS_OTHERS, STARTS_OTHERS, toml)
    assert set(outcome.verdicts.values()) <= {"unchanged", "noisy"}, outcome.stderr
    once = spun(outcome["alone"])
    assert {name: spun(outcome[name]) / once for name in WAYS} == {
        name: times for name, (_, times) in WAYS.items()
    }


def test_cgcis_shell_and_setup_are_not_counted_but_a_users_script_is(project):
    project.write({"wrap.sh": "./bench alone\nexec ./bench alone\n", "data/in.txt": "x"})
    toml = config(
        plain="./bench alone",
        shell="for i in {1..999}; do :; done; ./bench alone > /dev/null",
        pipe="./bench alone | ./bench alone",
        script="sh wrap.sh",
        prepared={"run": "./bench alone", "setup": "./bench fork"},
        placed={"run": "grep x", "cwd": "data", "stdin": "in.txt"},
    )
    outcome = project.change(STARTS_OTHERS, STARTS_OTHERS, toml)
    total = {name: outcome[name]["head"]["Ir"] for name in outcome.verdicts}
    assert total["prepared"] == total["plain"] == pytest.approx(total["shell"], abs=3000)
    assert total["pipe"] == 2 * total["shell"]
    assert spun(outcome["script"]) == 2 * spun(outcome["plain"]) and total["script"] > total["pipe"]
    assert [outcome.delta(name) for name in total] == [0] * len(total)


def test_a_fork_that_valgrind_cannot_see_is_refused(project):
    source = program(
        "spin(100000); if (syscall(SYS_fork)) wait(NULL);", "#include <sys/syscall.h>\n#include <sys/wait.h>"
    )
    assert "counted twice" in project.change(source, source)["bench"]["error"]


def test_function_counts_only_inside_it(project):
    def source(outside, inside):
        hot = f"namespace app {{ __attribute__((noinline)) void hot(int n) {{ spin(n + {inside}); spin(1); }} }}"
        return program(f"spin({outside}); app::hot(argc);", hot)

    toml = config("g++ -O2 -g bench.cpp -o bench", bench={"run": "./bench", "function": "app::hot"})
    assert project.change(source(100000, 9000), source(900000, 9000), toml, file="bench.cpp").delta() == 0
    project.commit({"bench.cpp": source(100000, 9900)})
    assert project.compare().verdicts == {"bench": "regression"}


def test_function_counts_every_overload_that_takes_a_pointer(project):
    overloads = "".join(
        f"__attribute__((noipa)) void compute({kind} *) {{ spin(9000); }}\n"
        for kind in ("char", "int", "long")
    )
    source = program("compute((char *)0); compute((int *)0); compute((long *)0);", overloads)
    toml = config("g++ -O2 -g bench.cpp -o bench", bench={"run": "./bench", "function": "compute"})
    counted = project.change(source, source, toml, file="bench.cpp")["bench"]["functions"]
    assert len([function for function in counted if function["name"].startswith("compute(")]) == 3


def test_valgrind_args_are_passed(project):
    toml = config(bench={"run": "./bench", "valgrind_args": ["--separate-callers=10", "--collect-jumps=yes"]})
    outcome = project.change(program("spin(500000);"), program("spin(600000);"), toml)
    profile = (outcome.out / "profiles/callgrind.out.1-bench.head").read_text()
    assert outcome.verdicts == {"bench": "regression"} and "jcnd=" in profile and "'main" in profile
    assert outcome["bench"]["causes"][0]["function"] == "main"


def test_client_requests(project):
    def source(outside):
        body = f"""
            spin({outside});
            if (argv[1][0] == 'z') {{ CALLGRIND_ZERO_STATS; spin(9000); CALLGRIND_DUMP_STATS; }}
            if (argv[1][0] == 't') {{ CALLGRIND_TOGGLE_COLLECT; spin(9000); CALLGRIND_TOGGLE_COLLECT; }}
            if (argv[1][0] == 'i') {{ CALLGRIND_START_INSTRUMENTATION; spin(9000); CALLGRIND_STOP_INSTRUMENTATION; }}
        """
        return program(body, "#include <valgrind/callgrind.h>")

    toml = config(
        zero="./bench z",
        toggle={"run": "./bench t", "valgrind_args": ["--collect-atstart=no"]},
        instrument={"run": "./bench i", "valgrind_args": ["--instr-atstart=no"]},
    )
    outcome = project.change(source(100000), source(900000), toml)
    for name in ("zero", "toggle", "instrument"):
        assert outcome.delta(name) == 0 and 9000 < spun(outcome[name]) < 90000


def test_more_threads_than_valgrind_allows_by_default(project):
    source = program(
        """
        pthread_t t; pthread_attr_t small; pthread_attr_init(&small); pthread_attr_setstacksize(&small, 65536);
        for (int i = 0; i < 520; i++) if (pthread_create(&t, &small, idle, NULL)) return 1;
        """,
        "#include <pthread.h>\nvoid *idle(void *_) { pause(); return _; }",
    )
    assert project.change(source, source)["bench"]["verdict"] in ("unchanged", "noisy")


def test_function_copes_with_overloads_and_refuses_what_it_would_miscount(project):
    before = """
        #define APART __attribute__((noipa))
        APART void run(long n) { spin(n); spin(1); }
        APART void run(const char *) { run(50000L); spin(1); }
        APART void both(long n) { spin(n); spin(1); }
        APART void both(char *) { both(9L); spin(1); }
        __attribute__((always_inline)) inline void merged() { spin(7); spin(1); }
    """
    source = program(
        'run(""); both(argv[0]); both(5L); merged(); void (*volatile apart)() = merged; apart();', before
    )
    toml = config(
        "g++ -O2 -g -w bench.cpp -o bench",
        **{f: {"run": "./bench", "function": f} for f in ("run", "both", "merged")},
    )
    outcome = project.change(source, source, toml, file="bench.cpp")
    assert outcome["run"]["head"]["Ir"] > 50000
    assert "both on its own and inside" in outcome["both"]["error"]
    assert "was inlined into `main`" in outcome["merged"]["error"]
