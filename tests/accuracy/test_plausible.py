"""A program does under pinning what it does without, and seeds vary what a harmless edit can move."""

from projects import CC, config, program

from cgci.build.toolchain import pinned_date

HEADERS = ("fcntl", "pthread", "signal", "stdint", "sys/random", "sys/stat", "sys/wait")
SUPPORT = (
    "".join(f"#include <{name}.h>\n" for name in HEADERS)
    + """
#define CHECK(fact) if (!(fact)) abort()
double seconds(struct timespec t) { return t.tv_sec + t.tv_nsec / 1e9; }
double on(clockid_t clock) { struct timespec t; clock_gettime(clock, &t); return seconds(t); }
double now(void) { return on(CLOCK_MONOTONIC); }
double written(char *path) { struct stat s; CHECK(!stat(path, &s)); return seconds(s.st_mtim); }
void touch(char *path) { FILE *file = fopen(path, "w"); fputs("x", file); fclose(file); }
"""
)


def compare(project, bodies, before="", *, build=CC, runs=None):
    """One benchmark for each body. `HEAD` is 0 on base and 1 on head."""
    cases = "\n".join(f'if (!strcmp(argv[1], "{name}")) {{ {body} }}' for name, body in bodies.items())
    source = program(cases, SUPPORT + before)
    toml = config(build, **runs or {name: f"./bench {name}" for name in bodies})
    return project.change(f"#define HEAD 0\n{source}", f"#define HEAD 1\n{source}", toml)


def test_the_clock_keeps_to_the_time_that_a_program_really_takes(project):
    bodies = {
        "cache": """double loaded = -1;
            for (int i = 0; i < 200; i++) {
              if (loaded < 0 || now() - loaded > .05) { spin(100000); loaded = now(); }
              spin(5000);
              if (HEAD) now();
            }""",
        "deadline": "double end = now() + .2; for (int i = 0; i < 1000; i++) CHECK(now() < end);",
        "rate": """double start = now();
            for (int i = 0; i < 3000; i++) { now(); spin(1000); }
            CHECK(now() - start > .001);""",
        "expiry": f"CHECK(time(NULL) < {pinned_date().timestamp():.0f}); spin(500000);",
    }
    assert compare(project, bodies).verdicts == dict.fromkeys(bodies, "unchanged")


def test_old_files_are_in_the_past_and_new_ones_look_new(project):
    bodies = {
        "old": 'CHECK(written("bench") < time(NULL)); spin(1000);',
        "new": """chdir(getenv("HOME"));
            touch("a");
            double first = written("a"), age = on(CLOCK_REALTIME) - first;
            CHECK(0 <= age && age < .05);
            usleep(100000);
            touch("b");
            CHECK(written("a") == first && written("b") > first + .09 && written("b") <= on(CLOCK_REALTIME));
            struct statx about;
            CHECK(!statx(AT_FDCWD, "a", 0, STATX_MTIME, &about) && about.stx_mtime.tv_sec == (long)first);
            spin(1000);""",
    }
    outcome = compare(project, bodies)
    assert [outcome.delta(name) for name in bodies] == [0, 0] and outcome.runs("old") == 1


def test_each_process_has_its_own_entropy_and_follows_its_elders_in_time(project):
    bodies = {
        "claim": 'chdir(getenv("HOME")); claim();',
        "forks": """chdir(getenv("HOME"));
            for (int i = 0; i < 2; i++) if (!fork()) { claim(); _exit(0); }
            claim();
            while (wait(NULL) > 0);""",
        "spawns": 'CHECK(!system("./bench claim") && !system("./bench claim"));',
        "nap": 'CHECK(clock() < CLOCKS_PER_SEC / 20); usleep(100000); printf("%.0f", now() * 1000);',
        "waits": "double start = now(); if (!fork()) { usleep(100000); _exit(0); } wait(NULL); CHECK(now() > start + .1); spin(1000);",
    }
    claim = """void claim(void) {
      unsigned long id; char name[32];
      getrandom(&id, sizeof id, 0);
      sprintf(name, "%lx", id);
      CHECK(!mkdir(name, 0700));
      spin(id % 10000);
    }"""
    runs = {name: f"./bench {name}" for name in ("forks", "spawns", "waits")} | {
        "repeats": "./bench claim; ./bench claim | ./bench claim",
        "later": "first=$(./bench nap); test $(./bench nap) -gt $((first + 99))",
    }
    outcome = compare(project, bodies, claim, runs=runs)
    assert set(outcome.verdicts.values()) == {"unchanged"}, outcome.comment
    assert [outcome.delta(name) for name in ("forks", "repeats")] == [0, 0]


def test_a_programs_own_malloc_is_not_called_before_it_is_ready(project):
    allocator = """
        static char pool[1 << 20], *top;
        __attribute__((constructor)) static void start(void) { top = pool; }
        void *malloc(size_t size) { CHECK(top); top += size + 15 & ~15; return top - (size + 15 & ~15); }
        void free(void *chunk) {}
    """
    assert compare(project, {"own": "spin(200000 + 20000 * HEAD);"}, allocator).verdicts == {
        "own": "regression"
    }


def test_threads_that_wait_do_not_hide_a_rise_in_the_work(project):
    ticker = """
        static volatile int done;
        void *tick(void *_) { while (!done) { usleep(2000); spin(10000); } return _; }
    """
    bodies = {
        "timer": """pthread_t other;
            pthread_create(&other, NULL, tick, NULL);
            spin(3000000 + 300000 * HEAD);
            done = 1;
            pthread_join(other, NULL);""",
        "openmp": """for (int round = 0; round < 20; round++) {
            _Pragma("omp parallel for num_threads(2)") for (int i = 0; i < 20; i++) spin(1000 + 100 * HEAD);
        }""",
    }
    outcome = compare(project, bodies, ticker, build=f"{CC} -fopenmp")
    assert outcome.verdicts == dict.fromkeys(bodies, "regression")
    assert outcome["timer"]["base"]["Ir"] < 1.2 * 10 * outcome.delta("timer")


def test_large_fills_are_counted_by_the_vector_and_the_users_settings_win(project):
    bodies = {
        "fill": "static char block[65536]; for (volatile int i = 0, n = sizeof block; i < 100; i++) memset(block, i, n); puts(block + 65535);",
        "own": """CHECK(!strcmp(getenv("OMP_WAIT_POLICY"), "active"));
            CHECK(strstr(getenv("GLIBC_TUNABLES"), "stosb") && strstr(getenv("GLIBC_TUNABLES"), "perturb=1"));
            spin(1000);""",
    }
    own = {
        "run": "./bench own",
        "env": {"OMP_WAIT_POLICY": "active", "GLIBC_TUNABLES": "glibc.malloc.perturb=1"},
    }
    outcome = compare(project, bodies, runs={"fill": "./bench fill", "own": own})
    assert outcome["fill"]["head"]["Ir"] < 2000000 and outcome["own"]["verdict"] == "unchanged"


def test_a_verdict_survives_callgrind_or_else_blames_it(project):
    handler = """
        __attribute__((noipa)) void handle(int signal) { spin(10); }
        __attribute__((noipa)) void descend(int depth) { if (depth) descend(depth - 1); else raise(SIGUSR1); spin(1); }
        void signal_on(char *room, size_t size) {
          sigaltstack(&(stack_t){room, 0, size}, NULL);
          sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
          for (int i = 0; i < 10; i++) descend(5);
        }
    """
    body = "char room[65536]; signal_on(room, sizeof room); spin(500000 + 50000 * HEAD);"
    outcome = compare(
        project, {"plain": body, "forks": f"if (!fork()) _exit(0); wait(NULL); {body}"}, handler
    )
    assert outcome["plain"]["verdict"] == "regression"
    assert outcome["forks"]["verdict"] == "regression" or "Valgrind itself" in outcome["forks"]["error"]


def test_seeds_move_the_program_and_leave_holes_in_the_heap(project):
    work = "spin(200000 + 20000 * HEAD);"
    bodies = {
        "address": "spin(200000 + ((uintptr_t)(main + 4096 * HEAD) * 0x9e3779b97f4a7c15 >> 48));",
        "heap": """void *volatile early = malloc(9000 * HEAD), *volatile guard = malloc(2000);
            free(early);
            for (int i = 0; i < 5000; i++) { void *volatile a = malloc(3000), *volatile b = malloc(1500); free(a); free(b); }""",
        "finds-itself": f"""char path[4096] = "";
            CHECK(readlink("/proc/self/exe", path, sizeof path) > 0 && !strcmp(argv[0], "./bench"));
            CHECK(!strcmp(path, realpath("bench", NULL)) && !strcmp(path, realpath("/proc/self/exe", NULL)));
            {work}""",
        "cannot-move": f"""char line[99] = "";
            fgets(line, sizeof line, fopen("/proc/self/cmdline", "r"));
            CHECK(!strcmp(line, "./bench"));
            {work}""",
    }
    outcome = compare(project, bodies)
    assert {outcome["address"]["verdict"], outcome["heap"]["verdict"]} <= {"unchanged", "noisy"}
    for name in ("finds-itself", "cannot-move"):
        assert (outcome[name]["verdict"], outcome[name]["causes"][0]["file"]) == ("regression", "bench.c")
    assert "SIGABRT" not in "".join(log.read_text() for log in outcome.out.rglob("*finds-itself*.log"))
