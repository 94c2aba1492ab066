/* Makes the heap's start and history depend on the layout's seed, and hides how a moved program was started. */
#include "shared.h"
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The heap */

#define HOLES 6
#define SMALLEST_HOLE 1100 /* A smaller chunk would wait in a thread's cache for a request of just its size. */
#define HOLE_RANGE 20000

/* The program may have a malloc of its own, which is not ready until its constructors have run. */
void *__libc_malloc(size_t size);
void __libc_free(void *chunk);

/* What malloc costs depends on which chunks earlier code happened to free. */
static void leave_holes(uint64_t seed) {
  void *holes[HOLES];
  for (int i = 0; i < HOLES; i++) {
    holes[i] = __libc_malloc(SMALLEST_HOLE + scramble(seed * HOLES + i) % HOLE_RANGE);
    __libc_malloc(1); /* This keeps it from merging with the next. */
  }
  for (int i = 0; i < HOLES; i++) __libc_free(holes[i]);
}

/* The program's own path */

/* To move a program, the launcher starts it through the dynamic loader, which /proc/self/exe then names. */
static const char *moved_program;

__attribute__((constructor)) static void start_layout(void) {
  struct shared *run = shared();
  __libc_malloc(run->heap_shift);
  if (run->layout_seed) leave_holes(run->layout_seed);
  if (is_under_valgrind()) {
    moved_program = getenv("CGCI_MOVED");
    unsetenv("CGCI_MOVED");
  }
}

const char *true_path(const char *path) {
  if (!moved_program || !path || strncmp(path, "/proc/", strlen("/proc/"))) return path;
  char *rest = (char *)path + strlen("/proc/");
  int is_own = !strcmp(rest, "self/exe") || (strtol(rest, &rest, 10) == __getpid() && !strcmp(rest, "/exe"));
  return is_own ? moved_program : path;
}

ssize_t readlinkat(int folder, const char *path, char *target, size_t room) {
  if (true_path(path) == path) return REAL(readlinkat)(folder, path, target, room);
  size_t size = strnlen(moved_program, room);
  memcpy(target, moved_program, size);
  return size;
}

ssize_t readlink(const char *path, char *target, size_t room) { return readlinkat(AT_FDCWD, path, target, room); }
ssize_t __readlink_chk(const char *path, char *target, size_t room, size_t most) { return readlink(path, target, room); }

char *realpath(const char *path, char *resolved) {
  return REAL_IN_VERSION(realpath, "GLIBC_2.3")(true_path(path), resolved);
}

char *__realpath_chk(const char *path, char *resolved, size_t room) { return realpath(path, resolved); }
char *canonicalize_file_name(const char *path) { return realpath(path, NULL); }

int open(const char *path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  int mode = va_arg(arguments, int);
  va_end(arguments);
  return REAL(open)(true_path(path), flags, mode);
}
