/* Preloaded into a benchmark, so that its clocks and its entropy depend on a seed alone.
 *
 * Time passes only when the program reads a clock, by a fixed step, or lets a wait run out. Waits still
 * take their real time, since another thread or process may need it. Only a timerfd branches on a real
 * clock's value, so the instruction count repeats. pinning.py writes the settings. */
#undef _FORTIFY_SOURCE
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000LL
#define WALL_START (1735732800 * SECOND) /* noon on 1 January 2025 */
#define UPTIME_START (100000 * SECOND)

/* The function that ours hides. Older glibc would hand out an obsolete pthread_cond_timedwait. */
#define REAL(name)                                                \
  ({                                                              \
    static __typeof__(&name) real;                                \
    if (!real) real = dlvsym(RTLD_NEXT, #name, "GLIBC_2.3.2");    \
    if (!real) real = dlsym(RTLD_NEXT, #name);                    \
    real;                                                         \
  })

/* One file, mapped by every process of the run. */
static struct settings {
  int64_t seed;
  int64_t step;        /* nanoseconds a read; 0 leaves the clocks real */
  int64_t read_budget; /* a process that reads the clock this often ends the run */
  int64_t heap_shift;
  int64_t reads;
  int64_t over_budget;
  int64_t failed_exits;
  char checkout[1024]; /* the user's own, with a closing slash */
  char borrowed[1024]; /* a Python module that was imported from there */
} *shared;

static struct settings *settings(void) {
  static struct settings defaults = {.step = 1000000};
  if (!shared) {
    int error = errno;
    const char *path = getenv("CGCI_PIN");
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    void *map = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    shared = map == MAP_FAILED ? &defaults : map;
    errno = error;
  }
  return shared;
}

static void count_failure(int status, void *unused) { __sync_add_and_fetch(&shared->failed_exits, status != 0); }

static pthread_t main_thread;

__attribute__((constructor)) static void start(void) {
  main_thread = pthread_self();
  on_exit(count_failure, settings());
  static void *volatile ballast __attribute__((used));
  ballast = malloc(settings()->heap_shift);
  /* The padding has moved the stack, and a program that copies its environment should not pay for it.
   * Valgrind's own start-up programs load this library too, and must pass the padding on. */
  const char *preloads = getenv("LD_PRELOAD");
  if (preloads && strstr(preloads, "vgpreload")) unsetenv("CGCI_PADDING");
}

/* An editable install leads Python to the user's checkout from either tree. */
int open64(const char *path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  int file = REAL(open64)(path, flags, va_arg(arguments, int));
  va_end(arguments);
  struct settings *run = settings();
  if (file < 0 || !*run->checkout || strncmp(path, run->checkout, strlen(run->checkout))) return file;
  const char *suffix = strrchr(path, '.');
  int is_module = suffix && (!strcmp(suffix, ".py") || !strcmp(suffix, ".pyc"));
  if (is_module && !strstr(path, "/lib/python")) strncpy(run->borrowed, path, sizeof run->borrowed - 1);
  return file;
}

/* Every Rust program asks where its stack is. libc would parse /proc/self/maps, which lists valgrind's own heap,
 * at 2,000 instructions a line. This gives the same answer from the program's name, which lies at the stack's top. */
int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
  extern void *__libc_stack_end;
  const char *name = (const char *)getauxval(AT_EXECFN);
  struct rlimit limit;
  if (thread != main_thread || !name || getrlimit(RLIMIT_STACK, &limit) || limit.rlim_cur == RLIM_INFINITY)
    return REAL(pthread_getattr_np)(thread, attributes);
  uintptr_t in_page = getauxval(AT_PAGESZ) - 1;
  uintptr_t start = ((uintptr_t)__libc_stack_end | in_page) + 1, top = ((uintptr_t)strchr(name, 0) | in_page) + 1;
  size_t size = (limit.rlim_cur - (top - start)) & ~in_page;
  pthread_attr_init(attributes);
  pthread_attr_setguardsize(attributes, 0);
  return pthread_attr_setstack(attributes, (void *)(start - size), size);
}

/* Entropy */

/* SplitMix64. variation.py looks for this name in a profile, to learn that chance had a say. */
__attribute__((noinline)) static uint64_t cgci_random(void) {
  static uint64_t drawn;
  uint64_t z = (__sync_add_and_fetch(&drawn, 1) + ((uint64_t)settings()->seed << 40)) * 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

static size_t fill(void *buffer, size_t size) {
  for (size_t at = 0; at < size; at += 8) {
    uint64_t word = cgci_random();
    if (size - at >= 8) __builtin_memcpy((char *)buffer + at, &word, 8);
    else memcpy((char *)buffer + at, &word, size - at);
  }
  return size;
}

ssize_t getrandom(void *buffer, size_t size, unsigned flags) { return fill(buffer, size); }
int getentropy(void *buffer, size_t size) { return fill(buffer, size), 0; }
uint32_t arc4random(void) { return cgci_random(); }
uint32_t arc4random_uniform(uint32_t bound) { return bound ? cgci_random() % bound : 0; }
void arc4random_buf(void *buffer, size_t size) { fill(buffer, size); }

/* libstdc++ asks the CPU for std::random_device's values. */
unsigned random_device_value(void *device) __asm__("_ZNSt13random_device9_M_getvalEv");
unsigned random_device_value(void *device) { return cgci_random(); }

static int is_random_device(int file) {
  struct stat about;
  return !fstat(file, &about) && S_ISCHR(about.st_mode) &&
         (about.st_rdev == makedev(1, 8) || about.st_rdev == makedev(1, 9));
}

ssize_t read(int file, void *buffer, size_t size) {
  ssize_t got = REAL(read)(file, buffer, size);
  return got > 0 && is_random_device(file) ? (ssize_t)fill(buffer, got) : got;
}

ssize_t __read_chk(int file, void *buffer, size_t size, size_t room) { return read(file, buffer, size); }

static ssize_t read_stream(void *device, char *buffer, size_t size) { return fill(buffer, size); }
static int close_stream(void *device) { return fclose(device); }

/* stdio does not go through read(). The descriptor is kept for those who do, such as std::ifstream. */
FILE *fopen(const char *path, const char *mode) {
  FILE *opened = REAL(fopen)(path, mode);
  if (!opened || *mode != 'r' || !is_random_device(fileno(opened))) return opened;
  FILE *stream = fopencookie(opened, "r", (cookie_io_functions_t){.read = read_stream, .close = close_stream});
  stream->_fileno = fileno(opened);
  return stream;
}

FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));

/* Clocks */

static int64_t elapsed;
static struct { int64_t real, elapsed; } timer; /* when the last timerfd to be set is due, on each clock */

/* clocks.py looks for this name in a profile, to learn that real time had a say. */
__attribute__((noinline)) static void cgci_wait_ran_out(int64_t duration) {
  __sync_add_and_fetch(&elapsed, duration);
}

/* For laps.c. */
void cgci_skip_ahead(int64_t duration) { __sync_add_and_fetch(&elapsed, duration); }

static int64_t nanoseconds(const struct timespec *time) { return time->tv_sec * SECOND + time->tv_nsec; }
static struct timespec timespec(int64_t time) { return (struct timespec){time / SECOND, time % SECOND}; }

static int64_t start_of(clockid_t clock) {
  int64_t offset = settings()->seed * 3601234567891; /* an hour and a bit, so that every digit changes */
  if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID || clock < 0)
    return offset % (SECOND / 100);
  int wall = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
  return (wall ? WALL_START : UPTIME_START) + offset;
}

static int64_t real_time(clockid_t clock) {
  struct timespec now = {0};
  REAL(clock_gettime)(clock, &now);
  return nanoseconds(&now);
}

static int64_t read_clock(clockid_t clock) {
  static int64_t reads;
  struct settings *run = settings();
  __sync_add_and_fetch(&run->reads, 1);
  if (__sync_add_and_fetch(&reads, 1) == run->read_budget) {
    run->over_budget = 1;
    kill(0, SIGKILL);
  }
  if (timer.real && real_time(CLOCK_MONOTONIC) >= timer.real) {
    timer.real = 0;
    if (timer.elapsed > elapsed) cgci_wait_ran_out(timer.elapsed - elapsed);
  }
  return run->step ? start_of(clock) + __sync_add_and_fetch(&elapsed, run->step) : real_time(clock);
}

int clock_gettime(clockid_t clock, struct timespec *now) { return *now = timespec(read_clock(clock)), 0; }
int timespec_get(struct timespec *now, int base) { return clock_gettime(CLOCK_REALTIME, now), base; }
clock_t clock(void) { return read_clock(CLOCK_PROCESS_CPUTIME_ID) / (SECOND / CLOCKS_PER_SEC); }

time_t time(time_t *result) {
  time_t now = read_clock(CLOCK_REALTIME) / SECOND;
  return result ? *result = now : now;
}

/* Declared under another name, since the header promises that `now` is not null and callers do not. */
int time_of_day(struct timeval *now, int zone[2]) __asm__("gettimeofday");
int time_of_day(struct timeval *now, int zone[2]) {
  int64_t time = read_clock(CLOCK_REALTIME);
  if (now) *now = (struct timeval){time / SECOND, time % SECOND / 1000};
  if (zone) zone[0] = zone[1] = 0;
  return 0;
}

/* Waits */

struct deadline {
  int64_t remaining;
  struct timespec real;
};

/* The kernel wants a deadline on its own clock. Its size tells which one the program meant. */
static struct deadline translate(const struct timespec *pinned) {
  if (!settings()->step || pinned->tv_sec > 4 * SECOND) return (struct deadline){0, *pinned};
  clockid_t clock = pinned->tv_sec > SECOND ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  int64_t remaining = nanoseconds(pinned) - start_of(clock) - elapsed;
  if (remaining < 0) remaining = 0;
  return (struct deadline){remaining, timespec(real_time(clock) + remaining)};
}

#define WAIT_FOR(duration, call)                         \
  int64_t asked = duration;                              \
  int result = call;                                     \
  if (result == 0 && asked > 0) cgci_wait_ran_out(asked); \
  return result

#define WAIT_UNTIL(pinned, call, ran_out)            \
  struct deadline until = translate(pinned);         \
  long result = call;                                \
  if (ran_out) cgci_wait_ran_out(until.remaining);   \
  return result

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
  WAIT_UNTIL(time, REAL(pthread_cond_timedwait)(condition, lock, &until.real), result == ETIMEDOUT);
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock, Time time) {
  WAIT_UNTIL(time, REAL(pthread_cond_clockwait)(condition, lock, clock, &until.real), result == ETIMEDOUT);
}

int cnd_timedwait(cnd_t *condition, mtx_t *lock, Time time) {
  WAIT_UNTIL(time, REAL(cnd_timedwait)(condition, lock, &until.real), result == thrd_timedout);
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
  timer.elapsed = elapsed + until.remaining;
  timer.real = until.remaining ? now + until.remaining : 0;
  return REAL(timerfd_settime)(file, flags, &real, old);
}

/* Rust's and C++'s standard libraries make these calls themselves. */
long syscall(long number, ...) {
  long a[6];
  va_list arguments;
  va_start(arguments, number);
  for (int i = 0; i < 6; i++) a[i] = va_arg(arguments, long);
  va_end(arguments);
  if (number == SYS_getrandom) return fill((void *)a[0], a[1]);
  if (number == SYS_clock_gettime) return clock_gettime(a[0], (void *)a[1]);
  int operation = number == SYS_futex && a[3] ? a[1] & FUTEX_CMD_MASK : -1;
  if (operation == FUTEX_WAIT_BITSET) {
    WAIT_UNTIL((Time)a[3], REAL(syscall)(number, a[0], a[1], a[2], &until.real, a[4], a[5]), FAILED_BY_TIMEOUT);
  }
  long result = REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
  if (operation == FUTEX_WAIT && FAILED_BY_TIMEOUT) cgci_wait_ran_out(nanoseconds((Time)a[3]));
  return result;
}
