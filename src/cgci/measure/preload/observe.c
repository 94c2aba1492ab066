/* Reports failed processes and borrowed modules, and changes nothing. Every run loads this, pinned or not.
 *
 * A failure is counted twice, in separate counters: by the process itself, and by the parent that waits for it.
 * Either can miss it. A static program loads no library, and nobody may wait for a background process. */
#include "shared.h"
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct shared *mapped_run;

struct shared *map_run(void) {
  static struct shared defaults = {.clock_step = MILLISECOND};
  int error = errno;
  const char *path = getenv("CGCI_PIN");
  int file = path ? openat(AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
  void *map = mmap(NULL, sizeof defaults, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  errno = error;
  return mapped_run = map == MAP_FAILED ? &defaults : map;
}

int is_under_valgrind(void) {
  static int answer = -1;
  if (answer < 0) {
    const char *preloads = getenv("LD_PRELOAD");
    answer = preloads && strstr(preloads, "vgpreload");
  }
  return answer;
}

/* Exits */

static void note_exit(int status, void *unused) {
  if (status & 0xff) __sync_add_and_fetch(&shared()->failed_exits, 1);
  report_end_to_parent();
}

__attribute__((constructor)) static void start_observing(void) {
  /* The program may clear its environment later, so read it now. */
  shared();
  on_exit(note_exit, NULL);
  /* The padding has moved the stack, and a program that copies its environment should not pay for it. */
  if (is_under_valgrind()) unsetenv("CGCI_PADDING");
}

/* These run no exit handlers. */
#define IMMEDIATE_EXIT(name, hidden) \
  void name(int status) {            \
    note_exit(status, NULL);         \
    hidden(status);                  \
    __builtin_unreachable();         \
  }

IMMEDIATE_EXIT(_exit, REAL(_exit))
IMMEDIATE_EXIT(_Exit, REAL(_Exit))
IMMEDIATE_EXIT(quick_exit, REAL_IN_VERSION(quick_exit, "GLIBC_2.24"))

/* Waits for children */

static void note_child(int exit_status) {
  if (exit_status) __sync_add_and_fetch(&shared()->failed_children, 1);
}

pid_t wait4(pid_t which, int *result, int options, struct rusage *usage) {
  int status;
  pid_t child = REAL(wait4)(which, &status, options, usage);
  if (child <= 0) return child;
  if (WIFEXITED(status)) note_child(WEXITSTATUS(status));
  if (WIFEXITED(status) || WIFSIGNALED(status)) catch_up_with_child(child);
  if (result) *result = status;
  return child;
}

pid_t wait3(int *result, int options, struct rusage *usage) { return wait4(-1, result, options, usage); }
pid_t waitpid(pid_t which, int *result, int options) { return wait4(which, result, options, NULL); }
pid_t wait(int *result) { return wait4(-1, result, 0, NULL); }

int waitid(idtype_t type, id_t which, siginfo_t *child, int options) {
  int result = REAL(waitid)(type, which, child, options);
  int has_reaped = result == 0 && child && child->si_pid && !(options & WNOWAIT);
  if (has_reaped && child->si_code == CLD_EXITED) note_child(child->si_status);
  if (has_reaped && (child->si_code == CLD_EXITED || child->si_code == CLD_KILLED)) catch_up_with_child(child->si_pid);
  return result;
}

/* Imports */

/* An editable install leads Python to the user's checkout from either tree. */
int open64(const char *path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  int file = REAL(open64)(true_path ? true_path(path) : path, flags, va_arg(arguments, int));
  va_end(arguments);
  struct shared *run = shared();
  if (file < 0 || !*run->checkout || strncmp(path, run->checkout, strlen(run->checkout))) return file;
  const char *suffix = strrchr(path, '.');
  int is_module = suffix && (!strcmp(suffix, ".py") || !strcmp(suffix, ".pyc"));
  if (is_module && !strstr(path, "/lib/python"))
    strncpy(run->borrowed_module, path, sizeof run->borrowed_module - 1);
  return file;
}
