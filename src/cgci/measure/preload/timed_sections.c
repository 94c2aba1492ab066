/* Preloaded ahead of clocks.c into a benchmark framework, to fix its number of iterations and to mark its
 * timed sections. A timed section lasts from a start of the framework's timer to its next stop.
 *
 * A framework repeats a case in ever larger batches until one lasts long enough. The pinned clock all but
 * stands still, so the batch in which we make it jump is the last. docs/frameworks.md has the whole story. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MILLISECOND 1000000 /* in nanoseconds */

/* frameworks/google.py depends on these two. The gap is added to CPU time between timed sections. If the
 * framework's time includes a gap, then a timer that we saw was the case's and not the framework's. */
#define CPU_JUMP_SECONDS 3600
#define GAP_SECONDS 1000

#define CRITERION_JUMP (2000 * MILLISECOND) /* more than the second for which it is told to run */
#define MOST_SECTIONS 2000 /* each one costs two dump files */

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* clocks.c defines this. It advances the pinned clock by so many nanoseconds. */
void cgci_advance_clock(int64_t duration);

/* The clock jumps at this read or timed section, counted from 1, and at each later one. The setting for the
 * framework that is not in use is 0. */
static long jump_at_read; /* for Criterion */
static long jump_at_section; /* for Google Benchmark */
static long wall_jump_ms; /* for Google Benchmark */

static long extra_cpu_seconds; /* the jumps and gaps so far */
static int (*pinned_clock_gettime)(clockid_t, struct timespec *);
static THREAD_LOCAL int last_read_was_wall_time;

/* Return the number in an environment variable, or 0 if it is not set. */
static long setting(const char *name) { return getenv(name) ? atol(getenv(name)) : 0; }

static void initialise(void) {
  jump_at_read = setting("CGCI_JUMP_AT_READ");
  jump_at_section = setting("CGCI_JUMP_AT_SECTION");
  wall_jump_ms = setting("CGCI_WALL_JUMP_MS");
  pinned_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
}

/* These functions do nothing, but callgrind writes a dump on entering each of them. */
#define MARK(name) __attribute__((noinline)) static void name(void) { __asm__ volatile(""); }
MARK(cgci_mark_start)
MARK(cgci_mark_stop)
MARK(cgci_mark_too_many)
MARK(cgci_mark_read)

/* Start or stop this thread's timed section, if the read of CPU time that is under way means that.
 * Google Benchmark reads wall time and then CPU time, both to start its timer and to stop it. */
static void on_cpu_time_read(void) {
  static THREAD_LOCAL int is_timing;
  static long sections_started, threads_timing;
  if (!jump_at_section || !last_read_was_wall_time) return;
  last_read_was_wall_time = 0;

  is_timing = !is_timing;
  long section = __sync_add_and_fetch(&sections_started, is_timing ? 1 : 0);
  if (is_timing && section >= jump_at_section) {
    __sync_add_and_fetch(&extra_cpu_seconds, CPU_JUMP_SECONDS);
    /* The case may have deadlines of its own, so wall time jumps only where it must, and no further. */
    cgci_advance_clock(wall_jump_ms * MILLISECOND);
  }
  if (section <= MOST_SECTIONS) {
    if (is_timing) {
      cgci_mark_start();
    } else {
      cgci_mark_stop();
    }
  }
  long still_timing = __sync_add_and_fetch(&threads_timing, is_timing ? 1 : -1);
  /* Gaps are added only to a run of one batch, which is where a timer of the case's own is looked for. */
  if (still_timing == 0 && jump_at_section == 1) extra_cpu_seconds += GAP_SECONDS;
  if (is_timing && section == MOST_SECTIONS + 1) cgci_mark_too_many();
}

/* Mark a read of wall time, which is the only clock that Criterion reads, and jump if it is time to. */
static void on_criterion_read(void) {
  static long reads;
  reads++;
  if (reads >= jump_at_read) cgci_advance_clock(CRITERION_JUMP);
  if (reads <= 2 * MOST_SECTIONS) cgci_mark_read();
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  if (!pinned_clock_gettime) initialise();
  int status = pinned_clock_gettime(clock, now);
  if (clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID) {
    now->tv_sec += extra_cpu_seconds;
    on_cpu_time_read();
  }
  last_read_was_wall_time = clock == CLOCK_MONOTONIC;
  if (jump_at_read && last_read_was_wall_time) on_criterion_read();
  return status;
}

/* Before 1.8, this is how Google Benchmark reads a process's CPU time. */
int getrusage(__rusage_who_t who, struct rusage *usage) {
  if (!pinned_clock_gettime) initialise();
  /* The times are replaced below, so this bypasses clocks.c, which would report a use of real time. */
  int status = syscall(SYS_getrusage, who, usage);
  struct timespec now;
  pinned_clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  usage->ru_utime = (struct timeval){now.tv_sec + extra_cpu_seconds, now.tv_nsec / 1000};
  usage->ru_stime = (struct timeval){0};
  on_cpu_time_read();
  return status;
}

/* From 1.9.3, Google Benchmark would start itself again to fix its addresses, unless this call fails.
 * Valgrind has already fixed them. */
int personality(unsigned long persona) {
  errno = EPERM;
  return -1;
}
