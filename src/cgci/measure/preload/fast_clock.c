/* Makes the monotonic clock run CGCI_CLOCK_SPEED times as fast as the real one.
 *
 * Criterion will not warm up or measure for less than a second. Under this clock that takes a few hundredths,
 * and the times that it reports are too long by the same factor. */
#include "shared.h"
#include <stdlib.h>
#include <time.h>

#define SECOND 1000000000LL

int clock_gettime(clockid_t clock, struct timespec *now) {
  static int64_t start, speed;
  int status = REAL(clock_gettime)(clock, now);
  if (status || clock != CLOCK_MONOTONIC) return status;
  int64_t real = now->tv_sec * SECOND + now->tv_nsec;
  if (!speed) {
    const char *setting = getenv("CGCI_CLOCK_SPEED");
    start = real;
    speed = setting ? atol(setting) : 1;
  }
  int64_t fast = start + (real - start) * speed;
  *now = (struct timespec){fast / SECOND, fast % SECOND};
  return 0;
}
