/* Keeps a thread that wakes on a timer in step with the work beside it.
 *
 * Valgrind slows the work and not the timer, which would fire dozens of times too often. So a wait that has run out
 * can be made to last longer, for as long as other threads are busy. To the program, the thread just wakes late. */
#include "shared.h"
#include <errno.h>
#include <time.h>

#define SLICE (10 * MILLISECOND) /* The kernel brings a running thread's CPU time up to date at least this often. */
#define LEAST_BUSY_SHARE 8       /* Threads are busy if they use a CPU for one part in so many. */

INTERNAL int has_threads;

static int64_t others_cpu_time(void) {
  int64_t own = real_time(CLOCK_THREAD_CPUTIME_ID);
  return real_time(CLOCK_PROCESS_CPUTIME_ID) - own;
}

int64_t begin_wait(void) { return has_threads ? others_cpu_time() : 0; }

/* Sleeps until the other threads are idle, or have used this much CPU time. */
static void linger(int64_t until) {
  for (int64_t before = others_cpu_time(), after; before < until; before = after) {
    if (REAL(nanosleep)(&(struct timespec){0, SLICE}, NULL)) return;
    after = others_cpu_time();
    if (after - before < SLICE / LEAST_BUSY_SHARE) return;
  }
}

void end_wait(int64_t begun, int64_t duration, pthread_mutex_t *held) {
  if (!has_threads || duration <= 0) return;
  int64_t shortest = duration > MILLISECOND ? duration : MILLISECOND; /* Waking up takes CPU time too. */
  if (others_cpu_time() - begun < shortest / LEAST_BUSY_SHARE) return;
  struct shared *run = shared();
  __sync_add_and_fetch(&run->timer_ticks, 1);
  if (!run->timer_stretch) return;

  int error = errno, cancellation;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  if (held) pthread_mutex_unlock(held);
  linger(begun + duration * run->timer_stretch);
  if (held) pthread_mutex_lock(held);
  pthread_setcancelstate(cancellation, NULL);
  errno = error;
}
