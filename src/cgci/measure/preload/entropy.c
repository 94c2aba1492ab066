/* Makes a program's entropy depend on the seed alone, and reports the sources of variation that no seed controls. */
#include "shared.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <threads.h>
#include <unistd.h>

/* The main stack */

static pthread_t main_thread;
static int has_just_found_main_stack;

__attribute__((constructor)) static void find_main_thread(void) { main_thread = pthread_self(); }

/* Every Rust program asks where its stack is. libc would parse /proc/self/maps, which lists valgrind's own heap,
 * at 2,000 instructions a line. This gives the same answer from the program's name, which lies at the stack's top. */
int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
  extern void *__libc_stack_end;
  const char *name = (const char *)getauxval(AT_EXECFN);
  struct rlimit limit;
  has_just_found_main_stack = thread == main_thread;
  if (thread != main_thread || !name || getrlimit(RLIMIT_STACK, &limit) || limit.rlim_cur == RLIM_INFINITY)
    return REAL(pthread_getattr_np)(thread, attributes);
  uintptr_t in_page = getauxval(AT_PAGESZ) - 1;
  uintptr_t start = ((uintptr_t)__libc_stack_end | in_page) + 1, top = ((uintptr_t)strchr(name, 0) | in_page) + 1;
  size_t size = (limit.rlim_cur - (top - start)) & ~in_page;
  pthread_attr_init(attributes);
  pthread_attr_setguardsize(attributes, 0);
  return pthread_attr_setstack(attributes, (void *)(start - size), size);
}

/* Process ids and threads, which cannot be pinned */

static void note_ids_or_threads(void) {
  if (is_under_valgrind()) shared()->uses_ids_or_threads = 1;
}

pid_t getpid(void) {
  note_ids_or_threads();
  return REAL(getpid)();
}

pid_t gettid(void) {
  /* Once it has found its stack, Rust's runtime reads its thread's id, only to name the thread in a crash. */
  if (!has_just_found_main_stack) note_ids_or_threads();
  has_just_found_main_stack = 0;
  return REAL(gettid)();
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *), void *argument) {
  note_ids_or_threads();
  has_threads = 1;
  return REAL(pthread_create)(thread, attributes, work, argument);
}

int thrd_create(thrd_t *thread, thrd_start_t work, void *argument) {
  note_ids_or_threads();
  has_threads = 1;
  return REAL(thrd_create)(thread, work, argument);
}

/* Entropy */

static uint64_t next_random(void) {
  struct shared *run = shared();
  struct process *own = this_process();
  uint64_t count = __sync_add_and_fetch(&own->numbers_drawn, 1);
  if (is_under_valgrind()) run->uses_entropy = 1;
  return scramble(own->stream + count + ((uint64_t)run->seed << 40));
}

size_t fill_with_entropy(void *buffer, size_t size) {
  for (size_t offset = 0; offset < size; offset += 8) {
    uint64_t word = next_random();
    if (size - offset >= 8) __builtin_memcpy((char *)buffer + offset, &word, 8);
    else memcpy((char *)buffer + offset, &word, size - offset);
  }
  return size;
}

ssize_t getrandom(void *buffer, size_t size, unsigned flags) { return fill_with_entropy(buffer, size); }
uint32_t arc4random(void) { return next_random(); }
uint32_t arc4random_uniform(uint32_t bound) { return bound ? next_random() % bound : 0; }
void arc4random_buf(void *buffer, size_t size) { fill_with_entropy(buffer, size); }

int getentropy(void *buffer, size_t size) {
  fill_with_entropy(buffer, size);
  return 0;
}

/* libstdc++ asks the CPU for std::random_device's values. */
unsigned random_device_value(void *device) __asm__("_ZNSt13random_device9_M_getvalEv");
unsigned random_device_value(void *device) { return next_random(); }

/* Says whether a file is /dev/random or /dev/urandom. */
static int is_random_device(int file) {
  struct stat about;
#ifdef SYS_newfstatat
  int failed = REAL(syscall)(SYS_fstat, file, &about); /* Our own fstat would add to the cost of every read. */
#else
  int failed = fstat(file, &about);
#endif
  return !failed && S_ISCHR(about.st_mode) &&
         (about.st_rdev == makedev(1, 8) || about.st_rdev == makedev(1, 9));
}

ssize_t read(int file, void *buffer, size_t size) {
  ssize_t got = REAL(read)(file, buffer, size);
  return got > 0 && is_random_device(file) ? (ssize_t)fill_with_entropy(buffer, got) : got;
}

ssize_t __read_chk(int file, void *buffer, size_t size, size_t room) { return read(file, buffer, size); }

static ssize_t read_stream(void *device, char *buffer, size_t size) { return fill_with_entropy(buffer, size); }
static int close_stream(void *device) { return fclose(device); }

/* stdio does not go through read(). The descriptor is kept for those who do, such as std::ifstream. */
FILE *fopen(const char *path, const char *mode) {
  FILE *opened = REAL(fopen)(true_path(path), mode);
  if (!opened || *mode != 'r' || !is_random_device(fileno(opened))) return opened;
  FILE *stream = fopencookie(opened, "r", (cookie_io_functions_t){.read = read_stream, .close = close_stream});
  stream->_fileno = fileno(opened);
  return stream;
}

FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));
