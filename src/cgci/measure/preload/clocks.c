/* Makes a program's clocks depend on the seed alone, and reports its uses of real time.
 *
 * Time passes only when the program reads a clock, by a fixed step, or lets a wait run out. Waits still
 * take their real time, since another thread or process may need it. Only a timerfd branches on a real
 * clock's value, so the instruction count repeats. */
#include "shared.h"
#include <errno.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/times.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define UPTIME_START (100000 * SECOND)
#define TIME_BETWEEN_SEEDS 3601234567891 /* An hour and a bit, so that every digit changes. */
#define BUDGETS_IN_A_RUN 2 /* A script can poll the clock through a new process each time. */

/* Clocks */

static struct { int64_t real, elapsed; } timer; /* When the last timerfd to be set is due, on each clock. */

static void note_real_time(void) {
  if (is_under_valgrind()) shared()->uses_real_time = 1;
}

/* Returns the pinned time since the run began, after adding to it. */
static inline int64_t advance(int64_t duration) { return __sync_add_and_fetch(&this_process()->elapsed, duration); }
static int64_t elapsed(void) { return this_process()->elapsed; }

static void skip(int64_t duration) {
  note_real_time();
  advance(duration);
  note_pause(duration);
}

static void wait_ran_out(int64_t begun, int64_t duration, pthread_mutex_t *held) {
  end_wait(begun, duration, held);
  skip(duration);
}

/* Lets a framework's preload make the clock jump. */
void cgci_advance_clock(int64_t duration) { advance(duration); }

static int64_t nanoseconds(const struct timespec *time) { return time->tv_sec * SECOND + time->tv_nsec; }
static struct timespec timespec(int64_t time) { return (struct timespec){time / SECOND, time % SECOND}; }

static inline __attribute__((always_inline)) int64_t start_of(clockid_t clock) {
  int64_t offset = shared()->seed * TIME_BETWEEN_SEEDS;
  if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID || clock < 0)
    return offset % (SECOND / 100) - this_process()->elapsed_elsewhere;
  int wall = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
  return (wall ? shared()->date : UPTIME_START) + offset;
}

int64_t wall_start(void) { return start_of(CLOCK_REALTIME); }

int64_t real_time(clockid_t clock) {
  struct timespec now = {0};
  REAL(clock_gettime)(clock, &now);
  return nanoseconds(&now);
}

static int64_t read_clock(clockid_t clock) {
  static int64_t reads;
  struct shared *run = shared();
  int64_t all_reads = __sync_add_and_fetch(&run->clock_reads, 1);
  if (__sync_add_and_fetch(&reads, 1) == run->read_budget || all_reads == BUDGETS_IN_A_RUN * run->read_budget) {
    run->over_budget = 1;
    kill(0, SIGKILL);
  }
  if (timer.real && real_time(CLOCK_MONOTONIC) >= timer.real) {
    timer.real = 0;
    if (timer.elapsed > elapsed()) skip(timer.elapsed - elapsed());
  }
  if (run->clock_step) return start_of(clock) + advance(run->clock_step);
  note_real_time();
  return real_time(clock);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  *now = timespec(read_clock(clock));
  return 0;
}

int timespec_get(struct timespec *now, int base) {
  clock_gettime(CLOCK_REALTIME, now);
  return base;
}

clock_t clock(void) { return read_clock(CLOCK_PROCESS_CPUTIME_ID) / (SECOND / CLOCKS_PER_SEC); }

time_t time(time_t *result) {
  time_t now = read_clock(CLOCK_REALTIME) / SECOND;
  if (result) *result = now;
  return now;
}

/* Declared under another name, since the header promises that `now` is not null and callers do not. */
int time_of_day(struct timeval *now, int zone[2]) __asm__("gettimeofday");
int time_of_day(struct timeval *now, int zone[2]) {
  int64_t time = read_clock(CLOCK_REALTIME);
  if (now) *now = (struct timeval){time / SECOND, time % SECOND / 1000};
  if (zone) zone[0] = zone[1] = 0;
  return 0;
}

/* Timers and accounts of CPU time, which cannot be pinned */

#define ON_REAL_TIME(call) \
  note_real_time();        \
  return call

unsigned alarm(unsigned seconds) { ON_REAL_TIME(REAL(alarm)(seconds)); }
useconds_t ualarm(useconds_t first, useconds_t interval) { ON_REAL_TIME(REAL(ualarm)(first, interval)); }
clock_t times(struct tms *used) { ON_REAL_TIME(REAL(times)(used)); }
int getrusage(__rusage_who_t who, struct rusage *used) { ON_REAL_TIME(REAL(getrusage)(who, used)); }

int setitimer(__itimer_which_t which, const struct itimerval *asked, struct itimerval *old) {
  ON_REAL_TIME(REAL(setitimer)(which, asked, old));
}

int timer_settime(timer_t which, int flags, const struct itimerspec *asked, struct itimerspec *old) {
  ON_REAL_TIME(REAL_IN_VERSION(timer_settime, "GLIBC_2.3.3")(which, flags, asked, old));
}

/* Waits */

struct deadline {
  int64_t remaining;
  struct timespec real;
};

/* Returns a pinned deadline on the kernel's own clock. The deadline's size tells which clock the program meant:
 * wall time is over a billion seconds, and one over four billion stands for never. */
static struct deadline translate(const struct timespec *pinned) {
  if (!shared()->clock_step || pinned->tv_sec > 4 * SECOND) return (struct deadline){0, *pinned};
  clockid_t clock = pinned->tv_sec > SECOND ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  int64_t remaining = nanoseconds(pinned) - start_of(clock) - elapsed();
  if (remaining < 0) remaining = 0;
  return (struct deadline){remaining, timespec(real_time(clock) + remaining)};
}

#define WAIT_FOR(duration, call)                                  \
  int64_t asked = duration, begun = asked > 0 ? begin_wait() : 0; \
  int result = call;                                              \
  if (result == 0 && asked > 0) wait_ran_out(begun, asked, NULL); \
  return result

#define WAIT_HOLDING(held, pinned, call, ran_out)          \
  struct deadline until = translate(pinned);               \
  int64_t begun = begin_wait();                            \
  long result = call;                                      \
  if (ran_out) wait_ran_out(begun, until.remaining, held); \
  return result

#define WAIT_UNTIL(pinned, call, ran_out) WAIT_HOLDING(NULL, pinned, call, ran_out)

typedef const struct timespec *Time;
#define OR_FOREVER(time) (time ? nanoseconds(time) : 0)
#define FAILED_BY_TIMEOUT (result < 0 && errno == ETIMEDOUT)

unsigned sleep(unsigned seconds) { WAIT_FOR(seconds * SECOND, REAL(sleep)(seconds)); }
int usleep(useconds_t time) { WAIT_FOR(time * 1000LL, REAL(usleep)(time)); }
int nanosleep(Time time, struct timespec *left) { WAIT_FOR(nanoseconds(time), REAL(nanosleep)(time, left)); }
int poll(struct pollfd *files, nfds_t count, int time) { WAIT_FOR(time * 1000000LL, REAL(poll)(files, count, time)); }

int ppoll(struct pollfd *files, nfds_t count, Time time, const sigset_t *mask) {
  WAIT_FOR(OR_FOREVER(time), REAL(ppoll)(files, count, time, mask));
}

int select(int count, fd_set *in, fd_set *out, fd_set *other, struct timeval *time) {
  WAIT_FOR(time ? time->tv_sec * SECOND + time->tv_usec * 1000 : 0, REAL(select)(count, in, out, other, time));
}

int pselect(int count, fd_set *in, fd_set *out, fd_set *other, Time time, const sigset_t *mask) {
  WAIT_FOR(OR_FOREVER(time), REAL(pselect)(count, in, out, other, time, mask));
}

int epoll_pwait(int file, struct epoll_event *events, int count, int time, const sigset_t *mask) {
  WAIT_FOR(time * 1000000LL, REAL(epoll_pwait)(file, events, count, time, mask));
}

int epoll_wait(int file, struct epoll_event *events, int count, int time) {
  return epoll_pwait(file, events, count, time, NULL);
}

int clock_nanosleep(clockid_t clock, int flags, Time time, struct timespec *left) {
  if (flags & TIMER_ABSTIME) {
    WAIT_UNTIL(time, REAL(clock_nanosleep)(clock, flags, &until.real, left), result == 0);
  }
  WAIT_FOR(nanoseconds(time), REAL(clock_nanosleep)(clock, flags, time, left));
}

#define TIMED(name, Lock, ran_out) \
  int name(Lock *lock, Time time) { WAIT_UNTIL(time, REAL(name)(lock, &until.real), ran_out); }
#define CLOCKED(name, Lock, ran_out) \
  int name(Lock *lock, clockid_t clock, Time time) { WAIT_UNTIL(time, REAL(name)(lock, clock, &until.real), ran_out); }

TIMED(mtx_timedlock, mtx_t, result == thrd_timedout)
TIMED(sem_timedwait, sem_t, FAILED_BY_TIMEOUT)
TIMED(pthread_mutex_timedlock, pthread_mutex_t, result == ETIMEDOUT)
TIMED(pthread_rwlock_timedrdlock, pthread_rwlock_t, result == ETIMEDOUT)
TIMED(pthread_rwlock_timedwrlock, pthread_rwlock_t, result == ETIMEDOUT)
CLOCKED(sem_clockwait, sem_t, FAILED_BY_TIMEOUT)
CLOCKED(pthread_mutex_clocklock, pthread_mutex_t, result == ETIMEDOUT)
CLOCKED(pthread_rwlock_clockrdlock, pthread_rwlock_t, result == ETIMEDOUT)
CLOCKED(pthread_rwlock_clockwrlock, pthread_rwlock_t, result == ETIMEDOUT)

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *lock, Time time) {
  __auto_type wait = REAL_IN_VERSION(pthread_cond_timedwait, "GLIBC_2.3.2");
  WAIT_HOLDING(lock, time, wait(condition, lock, &until.real), result == ETIMEDOUT);
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock, Time time) {
  WAIT_HOLDING(lock, time, REAL(pthread_cond_clockwait)(condition, lock, clock, &until.real), result == ETIMEDOUT);
}

int cnd_timedwait(cnd_t *condition, mtx_t *lock, Time time) {
  /* In glibc, the two kinds of mutex are the same. */
  WAIT_HOLDING((pthread_mutex_t *)lock, time, REAL(cnd_timedwait)(condition, lock, &until.real), result == thrd_timedout);
}

int pthread_timedjoin_np(pthread_t thread, void **value, Time time) {
  return pthread_clockjoin_np(thread, value, CLOCK_REALTIME, time);
}

int pthread_clockjoin_np(pthread_t thread, void **value, clockid_t clock, Time time) {
  if (!time) return pthread_join(thread, value);
  WAIT_UNTIL(time, REAL(pthread_clockjoin_np)(thread, value, clock, &until.real), result == ETIMEDOUT);
}

int mq_timedsend(mqd_t queue, const char *message, size_t size, unsigned priority, Time time) {
  WAIT_UNTIL(time, REAL(mq_timedsend)(queue, message, size, priority, &until.real), FAILED_BY_TIMEOUT);
}

ssize_t mq_timedreceive(mqd_t queue, char *message, size_t size, unsigned *priority, Time time) {
  WAIT_UNTIL(time, REAL(mq_timedreceive)(queue, message, size, priority, &until.real), FAILED_BY_TIMEOUT);
}

int timerfd_settime(int file, int flags, const struct itimerspec *asked, struct itimerspec *old) {
  struct itimerspec real = *asked;
  struct deadline until = {nanoseconds(&asked->it_value), asked->it_value};
  int64_t now = real_time(CLOCK_MONOTONIC);
  if (flags & TFD_TIMER_ABSTIME && until.remaining) until = translate(&asked->it_value);
  real.it_value = until.real;
  timer.elapsed = elapsed() + until.remaining;
  timer.real = until.remaining ? now + until.remaining : 0;
  ON_REAL_TIME(REAL(timerfd_settime)(file, flags, &real, old));
}

/* Rust's and C++'s standard libraries make these calls themselves. */
long syscall(long number, ...) {
  long a[6];
  va_list arguments;
  va_start(arguments, number);
  for (int i = 0; i < 6; i++) a[i] = va_arg(arguments, long);
  va_end(arguments);
  if (number == SYS_getrandom) return fill_with_entropy((void *)a[0], a[1]);
  if (number == SYS_clock_gettime) return clock_gettime(a[0], (void *)a[1]);
  int operation = number == SYS_futex && a[3] ? a[1] & FUTEX_CMD_MASK : -1;
  if (operation == FUTEX_WAIT_BITSET) {
    WAIT_UNTIL((Time)a[3], REAL(syscall)(number, a[0], a[1], a[2], &until.real, a[4], a[5]), FAILED_BY_TIMEOUT);
  }
  int64_t begun = operation == FUTEX_WAIT ? begin_wait() : 0;
  long result = REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
  if (operation == FUTEX_WAIT && FAILED_BY_TIMEOUT) wait_ran_out(begun, nanoseconds((Time)a[3]), NULL);
  return result;
}
