/* Preloaded ahead of pin.c into a benchmark framework, to fix its number of iterations.
 *
 * A framework repeats a case in ever larger batches until one lasts long enough. The pinned clock all but
 * stands still, so the batch in which we make it leap is the last. docs/frameworks.md has the whole story. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#define HOUR 3600
#define GAP 1000 /* seconds between laps; if the framework's time includes it, a lap was not its own */
#define MOST_LAPS 2000 /* each one costs two files */

void cgci_skip_ahead(int64_t duration);

static long leap_at_read, leap_at_lap, wall_leap;
static long cpu_leaps; /* seconds */
static int (*pinned_clock)(clockid_t, struct timespec *);

static long setting(const char *name) { return getenv(name) ? atol(getenv(name)) : 0; }

static void start(void) {
  leap_at_read = setting("CGCI_LEAP_AT_READ");
  leap_at_lap = setting("CGCI_LEAP_AT_LAP");
  wall_leap = setting("CGCI_WALL_LEAP");
  pinned_clock = dlsym(RTLD_NEXT, "clock_gettime");
}

/* Callgrind writes out its counts on entering each of these. */
#define MARK(name) __attribute__((noinline)) static void name(void) { __asm__ volatile(""); }
MARK(cgci_mark_start)
MARK(cgci_mark_stop)
MARK(cgci_mark_too_many)
MARK(cgci_mark_read)

static __thread int has_read_wall_time __attribute__((tls_model("initial-exec")));

/* Google Benchmark reads wall time and then CPU time, to start its timer and to stop it. */
static void press(void) {
  static __thread int running __attribute__((tls_model("initial-exec")));
  static long laps, threads_running;
  if (!leap_at_lap || !has_read_wall_time) return;
  has_read_wall_time = 0;
  long lap = __sync_add_and_fetch(&laps, running = !running);
  if (running && lap >= leap_at_lap) {
    __sync_add_and_fetch(&cpu_leaps, HOUR);
    /* The case may have deadlines of its own, so wall time leaps only where it must, and no further. */
    cgci_skip_ahead(wall_leap * 1000000);
  }
  if (lap <= MOST_LAPS) running ? cgci_mark_start() : cgci_mark_stop();
  if (!__sync_add_and_fetch(&threads_running, running ? 1 : -1) && leap_at_lap == 1) cpu_leaps += GAP;
  if (running && lap == MOST_LAPS + 1) cgci_mark_too_many();
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  static long reads;
  if (!pinned_clock) start();
  int status = pinned_clock(clock, now);
  if (clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID) now->tv_sec += cpu_leaps, press();
  has_read_wall_time = clock == CLOCK_MONOTONIC;
  if (leap_at_read && has_read_wall_time) { /* Criterion reads no other clock */
    if (++reads >= leap_at_read) cgci_skip_ahead(2000000000);
    if (reads <= 2 * MOST_LAPS) cgci_mark_read();
  }
  return status;
}

/* Before 1.8, this is how Google Benchmark reads a process's CPU time. */
int getrusage(__rusage_who_t who, struct rusage *usage) {
  static __typeof__(&getrusage) real;
  if (!real) start(), real = dlsym(RTLD_NEXT, "getrusage");
  int status = real(who, usage);
  struct timespec now;
  pinned_clock(CLOCK_PROCESS_CPUTIME_ID, &now);
  usage->ru_utime = (struct timeval){now.tv_sec + cpu_leaps, now.tv_nsec / 1000};
  usage->ru_stime = (struct timeval){0};
  press();
  return status;
}

/* From 1.9.3 it would start itself again to fix its addresses. Valgrind has done that. */
int personality(unsigned long persona) { return errno = EPERM, -1; }
