/* Lists the files that a build reads, and changes nothing. measure/build_inputs.py reads the list.
 *
 * Each entry is a letter, an absolute path and a NUL. The letter is `c` if a compiler read the file. */
#undef _FILE_OFFSET_BITS
#include "shared.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static char list_path[PATH_MAX], reader = '-';

__attribute__((constructor)) static void start_listing(void) {
  const char *path = getenv("CGCI_BUILD_READS"), *name = program_invocation_short_name;
  if (path) strncpy(list_path, path, sizeof list_path - 1);
  if (!strncmp(name, "cc1", 3) || !strncmp(name, "clang", 5) || !strcmp(name, "as")) reader = 'c';
}

static void note_read(const char *path) {
  if (!*list_path) return;
  int error = errno;
  char entry[PATH_MAX] = {reader};
  size_t start = 1, length = strlen(path) + 1;
  if (*path != '/' && getcwd(entry + 1, sizeof entry - 2)) {
    start = strlen(entry);
    entry[start++] = '/';
  }
  /* The list is opened anew each time, because a program may close or reuse any descriptor. */
  int list = syscall(SYS_openat, AT_FDCWD, list_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (list >= 0) {
    if (start + length <= sizeof entry) {
      memcpy(entry + start, path, length);
      syscall(SYS_write, list, entry, start + length);
    }
    syscall(SYS_close, list);
  }
  errno = error;
}

static int noted(int file, int folder, const char *path, int flags) {
  int is_read = file >= 0 && (flags & O_ACCMODE) == O_RDONLY && !(flags & O_DIRECTORY);
  if (is_read && (folder == AT_FDCWD || *path == '/')) note_read(path);
  return file;
}

/* Gives the argument after `flags`. It means nothing unless they create a file, and is then ignored. */
#define MODE_AFTER(flags)              \
  ({                                   \
    va_list arguments;                 \
    va_start(arguments, flags);        \
    int mode = va_arg(arguments, int); \
    va_end(arguments);                 \
    mode;                              \
  })

#define OPEN(name)                                                                   \
  int name(const char *path, int flags, ...) {                                       \
    return noted(REAL(name)(path, flags, MODE_AFTER(flags)), AT_FDCWD, path, flags); \
  }

#define OPEN_AT(name)                                                                      \
  int name(int folder, const char *path, int flags, ...) {                                 \
    return noted(REAL(name)(folder, path, flags, MODE_AFTER(flags)), folder, path, flags); \
  }

/* A program that was built with _FORTIFY_SOURCE calls these in place of `open`. */
#define CHECKED_OPEN(name) \
  int name(const char *path, int flags) { return noted(REAL(name)(path, flags), AT_FDCWD, path, flags); }

#define OPEN_STREAM(name)                                              \
  FILE *name(const char *path, const char *mode) {                     \
    FILE *stream = REAL(name)(path, mode);                             \
    if (stream && *mode == 'r' && !strchr(mode, '+')) note_read(path); \
    return stream;                                                     \
  }

OPEN(open)
OPEN(open64)
OPEN_AT(openat)
OPEN_AT(openat64)
CHECKED_OPEN(__open_2)
CHECKED_OPEN(__open64_2)
OPEN_STREAM(fopen)
OPEN_STREAM(fopen64)
