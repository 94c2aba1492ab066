/* Makes the files that a run writes look as new on the pinned clock as they are on the real one.
 *
 * Older files keep their times. The pinned date is later than all of them, and other files may record those times,
 * as Python's byte code does. Which files are new can vary between runs, so no branch here depends on that. */
#include "shared.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SHORTEST_PAUSE (10 * MILLISECOND) /* The kernel's file times may be no finer than this. */
#define LONGEST_RUN (86400 * SECOND)      /* A later time was chosen by the program. The pinned date is later. */
/* Between pauses, real time counts for so little that it keeps writes in order and stays behind the pinned clock. */
#define COMPRESSION 1000000

void note_pause(int64_t duration) {
  struct shared *run = shared();
  if (duration < SHORTEST_PAUSE || run->pause_count >= MOST_PAUSES) return;
  int64_t index = __sync_fetch_and_add(&run->pause_count, 1);
  if (index < MOST_PAUSES)
    run->pauses[index] = (struct pause){real_time(CLOCK_REALTIME_COARSE), this_process()->elapsed};
}

/* Returns the pinned time at which the last pause before a write ended, or the real time if the write is older. */
static struct timespec pinned(struct timespec written) {
  struct shared *run = shared();
  if (!run->clock_step) return written;
  int64_t real = (uint64_t)written.tv_sec * SECOND + written.tv_nsec;
  struct pause last = {run->real_start, 0};
  for (int64_t first = 0, count = run->pause_count < MOST_PAUSES ? run->pause_count : MOST_PAUSES; count;) {
    struct pause middle = run->pauses[first + count / 2];
    int is_before = (middle.real_end <= real) & (middle.real_end != 0);
    last.real_end = choose(is_before, middle.real_end, last.real_end);
    last.elapsed = choose(is_before, middle.elapsed, last.elapsed);
    first = choose(is_before, first + (count + 1) / 2, first);
    count /= 2;
  }
  int64_t time = wall_start() + last.elapsed + (real - last.real_end) / COMPRESSION;
  int is_new = (uint64_t)real - run->real_start < LONGEST_RUN;
  return (struct timespec){choose(is_new, time / SECOND, written.tv_sec), choose(is_new, time % SECOND, written.tv_nsec)};
}

#ifdef SYS_newfstatat /* On these machines, the kernel's `struct stat` is libc's. */

static int with_pinned_times(long result, struct stat *about) {
  if (result) return result;
  about->st_atim = pinned(about->st_atim);
  about->st_mtim = pinned(about->st_mtim);
  about->st_ctim = pinned(about->st_ctim);
  return 0;
}

static int describe(int folder, const char *path, struct stat *about, int flags) {
  if (!(flags & AT_SYMLINK_NOFOLLOW)) path = true_path(path);
  return with_pinned_times(REAL(syscall)(SYS_newfstatat, folder, path, about, flags), about);
}

static int describe_open(int file, struct stat *about) {
  return with_pinned_times(REAL(syscall)(SYS_fstat, file, about), about);
}

/* Each has four names. A program built before glibc 2.33 calls those that take a version first. */
#define NAMED(name, call, ...)                \
  int own_##name(__VA_ARGS__) __asm__(#name); \
  int own_##name(__VA_ARGS__) { return call; }
#define FAMILY(name, old_name, call, ...)         \
  NAMED(name, call, __VA_ARGS__)                  \
  NAMED(name##64, call, __VA_ARGS__)              \
  NAMED(old_name, call, int version, __VA_ARGS__) \
  NAMED(old_name##64, call, int version, __VA_ARGS__)

FAMILY(stat, __xstat, describe(AT_FDCWD, path, about, 0), const char *path, struct stat *about)
FAMILY(lstat, __lxstat, describe(AT_FDCWD, path, about, AT_SYMLINK_NOFOLLOW), const char *path, struct stat *about)
FAMILY(fstat, __fxstat, describe_open(file, about), int file, struct stat *about)
FAMILY(fstatat, __fxstatat, describe(folder, path, about, flags), int folder, const char *path, struct stat *about,
       int flags)

#endif

#ifdef STATX_BTIME

static void pin_stamp(struct statx_timestamp *stamp) {
  struct timespec time = pinned((struct timespec){stamp->tv_sec, stamp->tv_nsec});
  stamp->tv_sec = time.tv_sec;
  stamp->tv_nsec = time.tv_nsec;
}

int statx(int folder, const char *path, int flags, unsigned wanted, struct statx *about) {
  int result = REAL(statx)(folder, path, flags, wanted, about);
  if (result) return result;
  pin_stamp(&about->stx_atime);
  pin_stamp(&about->stx_btime);
  pin_stamp(&about->stx_ctime);
  pin_stamp(&about->stx_mtime);
  return 0;
}

#endif
