/* Gives each process its own entropy and pinned time. Both follow from its place in the family, and not from
 * its id or from which process ran first.
 *
 * A process starts at its parent's time, and a parent that waits for a child catches up with it. The state lies in
 * a file named after the process, so that it outlasts an exec and relatives can read it. */
#include "shared.h"
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#define ID_DIGITS 8

struct process *own_process;
static struct process unshared;
static __thread __attribute__((tls_model("initial-exec"))) struct process next_child;

/* Writes the name of a process's file, at a cost that does not depend on its id. */
static void name_file(pid_t id, char *path) {
  for (const char *folder = shared()->process_folder; *folder;) *path++ = *folder++;
  for (int digit = 0; digit < ID_DIGITS; digit++) *path++ = 'a' + (id >> 4 * digit & 15);
  *path = 0;
}

/* Returns a process's state, or null if it is out of reach. A new one is all zeros. */
static struct process *map_process(pid_t id) {
  if (!*shared()->process_folder) return NULL;
  char path[PATH_BYTES + ID_DIGITS];
  int error = errno;
  name_file(id, path);
  int file = openat(AT_FDCWD, path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  void *map = MAP_FAILED;
  if (file >= 0 && !ftruncate(file, sizeof *own_process))
    map = mmap(NULL, sizeof *own_process, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  errno = error;
  return map == MAP_FAILED ? NULL : map;
}

static int64_t later(int64_t one, int64_t other) { return choose(one > other, one, other); }

/* Returns the state in which a process's next child starts. The first process of a run has stream 0. */
static struct process child_of(struct process *parent, int64_t time) {
  uint64_t elders = __sync_fetch_and_add(&parent->children, 1);
  uint64_t stream = parent->has_started ? scramble(parent->stream + elders + 1) : scramble(elders);
  return (struct process){.has_started = 1, .stream = stream, .elapsed = time, .elapsed_elsewhere = time};
}

struct process *find_own_process(void) {
  struct process *own = map_process(__getpid());
  if (!own) return own_process = &unshared;
  /* No fork handler ran if it came from vfork, posix_spawn or system, and libc may have waited for its elders. */
  struct process *parent = own->has_started ? NULL : map_process(getppid());
  if (parent) {
    *own = child_of(parent, later(parent->elapsed, parent->last_childs_end));
    munmap(parent, sizeof *parent);
  }
  return own_process = own;
}

static void before_fork(void) { next_child = child_of(own_process, own_process->elapsed); }

static void in_forked_child(void) {
  if (own_process != &unshared) munmap(own_process, sizeof *own_process);
  own_process = map_process(__getpid());
  if (!own_process) own_process = &unshared;
  *own_process = next_child;
}

__attribute__((constructor)) static void start_process(void) {
  this_process();
  pthread_atfork(before_fork, NULL, in_forked_child);
}

void report_end_to_parent(void) {
  struct process *parent = map_process(getppid());
  if (!parent) return;
  parent->last_childs_end = later(parent->last_childs_end, this_process()->elapsed);
  munmap(parent, sizeof *parent);
}

void catch_up_with_child(pid_t id) {
  struct process *own = this_process(), *child = map_process(id);
  if (!child) return;
  int64_t lead = later(child->elapsed - own->elapsed, 0);
  __sync_add_and_fetch(&own->elapsed, lead);
  __sync_add_and_fetch(&own->elapsed_elsewhere, lead);
  *child = (struct process){0}; /* Its id may be used again. */
  munmap(child, sizeof *child);
}
