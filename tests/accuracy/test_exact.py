"""A change that does not affect the program measures nothing."""

import sys

import pytest
from projects import config, program

from cgci.build.toolchain import pinned_date

SEEDS = {
    "time": "seed = time(NULL);",
    "monotonic": "struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); seed = t.tv_nsec;",
    "cpu": "seed = clock();",
    "timeofday": "struct timeval t; gettimeofday(&t, NULL); seed = t.tv_usec;",
    "getrandom": "getrandom(&seed, sizeof seed, 0);",
    "syscall": "syscall(SYS_getrandom, &seed, sizeof seed, 0);",
    "device": 'read(open("/dev/urandom", O_RDONLY), &seed, sizeof seed);',
    "stdio": 'FILE *f = fopen("/dev/urandom", "rb"); seed = getc(f) * 256 + getc(f); fclose(f);',
}
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("fcntl", "sys/random", "sys/syscall", "sys/time"))
CPP = """
#include <chrono>
#include <condition_variable>
#include <fstream>
#include <iostream>
#include <random>
#include <thread>
using namespace std::chrono;
int main() {
  auto start = steady_clock::now();
  unsigned seed = 0;
  std::ifstream("/dev/urandom").read((char *)&seed, sizeof seed);
  for (volatile unsigned i = (seed ^ std::random_device()()) % 90000; i; i = i - 1);
  std::mutex mutex;
  std::unique_lock<std::mutex> lock(mutex);
  std::condition_variable().wait_for(lock, milliseconds(200), [] { return false; });
  std::this_thread::sleep_until(system_clock::now() + milliseconds(100));
  std::cout << duration<double>(steady_clock::now() - start).count();
  return steady_clock::now() - start < milliseconds(300);
}
"""
RUST = """
use std::{collections::HashMap, sync::mpsc, time::{Duration, Instant}};
fn main() {
    let start = Instant::now();
    let map: HashMap<_, _> = (0..20000).map(|i| (i.to_string(), i)).collect();
    let (_sender, receiver) = mpsc::channel::<()>();
    assert!(receiver.recv_timeout(Duration::from_millis(200)).is_err());
    println!("{:?} {:?}", map.iter().next(), start.elapsed());
}
"""


def test_programs_seeded_from_the_clock_or_the_kernel(project):
    cases = "\n".join(f'if (!strcmp(argv[1], "{name}")) {{ {code} }}' for name, code in SEEDS.items())
    source = program(f"unsigned seed = 0;\n{cases}\nsrand(seed); spin(rand() % 100000);", HEADERS)
    outcome = project.change(
        source, f"/* A comment. */\n{source}", config(**{name: f"./bench {name}" for name in SEEDS})
    )
    assert {name: (outcome.delta(name), outcome.runs(name)) for name in SEEDS} == dict.fromkeys(SEEDS, (0, 1))


@pytest.mark.parametrize(
    ("file", "source", "build"),
    [
        ("bench.cpp", CPP, "g++ -O2 -g bench.cpp -o bench"),
        ("bench.cpp", CPP, "echo 'int more;' > b.cpp && clang++ -O2 -g bench.cpp b.cpp -o bench"),
        ("bench.rs", RUST, "rustc --edition=2021 -O -g bench.rs"),
    ],
    ids=["gcc", "clang", "rust"],
)
def test_programs_that_draw_entropy_wait_and_time_themselves(project, file, source, build):
    outcome = project.change(source, f"{source}// A comment.\n", config(build), file=file)
    assert (outcome.delta(), outcome["bench"]["verdict"], outcome["bench"]["output_changed"]) == (
        0,
        "unchanged",
        False,
    )


STACK = """
typedef int Ask(pthread_t, pthread_attr_t *);
static void describe(Ask *ask, size_t found[3]) {
  pthread_attr_t attributes;
  if (ask(pthread_self(), &attributes)) abort();
  pthread_attr_getstack(&attributes, (void **)found, found + 1);
  pthread_attr_getguardsize(&attributes, found + 2);
  pthread_attr_destroy(&attributes);
}
static void *check(void *with_libc) {
  size_t ours[3], libcs[3];
  describe(dlsym(RTLD_DEFAULT, "pthread_getattr_np"), ours);
  if (!with_libc) return NULL;
  describe(dlsym(dlopen("libc.so.6", RTLD_NOW), "pthread_getattr_np"), libcs);
  if (memcmp(ours, libcs, sizeof ours)) abort();
  return NULL;
}
"""


def test_a_stack_is_found_where_libc_would_without_reading_the_memory_map(project):
    body = (
        "check(argv[1]); pthread_t other; pthread_create(&other, 0, check, argv[1]); pthread_join(other, 0);"
    )
    source = program(body, f"#include <dlfcn.h>\n#include <pthread.h>\n{STACK}")
    toml = config(
        alone="./bench", checked="./bench libc", crowded={"run": "./bench libc", "env": {"A": "a" * 9000}}
    )
    outcome = project.change(source, source, toml)
    assert set(outcome.verdicts.values()) == {"unchanged"}
    readers = {
        name for name in outcome.verdicts for f in outcome[name]["functions"] if f["name"] == "getdelim"
    }
    assert readers == {"checked", "crowded"}


def test_python(project):
    source = "import random\nprint(len({str(random.random()) for _ in range(50000)}))\n"
    toml = config("true", bench=f"{sys.executable} -S bench.py")
    outcome = project.change(source, f"# A comment.\n{source}", toml, file="bench.py")
    assert abs(outcome.delta()) < 1e-5 * outcome["bench"]["base"]["Ir"]


def test_a_program_that_waits_for_the_clock_finishes(project):
    source = program("sleep(1); for (time_t start = time(NULL); time(NULL) < start + 1;); spin(3000000);")
    outcome = project.change(source, source)
    assert (outcome.delta(), outcome["bench"]["verdict"]) == (0, "unchanged")


def test_pinning_can_be_turned_off(project):
    source = program(f"return time(NULL) < {pinned_date().timestamp():.0f};")
    toml = config(pinned="./bench", real={"run": "./bench", "pin": False, "exit_code": 1})
    assert project.change(source, source, toml).verdicts == {"pinned": "unchanged", "real": "unchanged"}


def test_the_users_environment_and_valgrind_settings_have_no_effect(project):
    project.commit({"bench.c": program("spin(1000);"), "cgci.toml": config()})
    plain = project.compare("HEAD")["bench"]["head"]
    project.commit({".valgrindrc": "--no-such-flag"})
    assert (
        project.compare("HEAD", env={"VALGRIND_OPTS": "--nor-this", "BULK": "x" * 999})["bench"]["head"]
        == plain
    )
