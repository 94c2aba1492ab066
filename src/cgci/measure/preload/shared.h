/* What the parts of the preloaded library have in common. */
#undef _FORTIFY_SOURCE
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

#define INTERNAL __attribute__((visibility("hidden")))

/* Gives the function that ours hides. */
#define REAL(name)                             \
  ({                                           \
    static __typeof__(&name) real;             \
    if (!real) real = dlsym(RTLD_NEXT, #name); \
    real;                                      \
  })

/* Gives it in a chosen version, where that exists. Before glibc 2.36, dlsym hands out the obsolete one. */
#define REAL_IN_VERSION(name, version)                       \
  ({                                                         \
    static __typeof__(&name) chosen;                         \
    if (!chosen) chosen = dlvsym(RTLD_NEXT, #name, version); \
    if (!chosen) chosen = REAL(name);                        \
    chosen;                                                  \
  })

/* One file, which every process of a run maps. measure/pinning.py writes it, and reads it back. */
struct shared {
  /* Settings */
  int64_t seed;
  int64_t clock_step;  /* Nanoseconds that pass at each read. 0 leaves the clocks real. */
  int64_t read_budget; /* A process that reads the clock this often ends the run. */
  int64_t heap_shift;
  /* Observations */
  int64_t clock_reads;
  int64_t over_budget;
  int64_t failed_exits;    /* Processes that saw themselves exit with a failure. */
  int64_t failed_children; /* Processes whose parent saw them exit with a failure. */
  int64_t uses_entropy;
  int64_t uses_ids_or_threads;
  int64_t uses_real_time;
  /* Paths */
  char checkout[1024];        /* The user's own checkout, with a closing slash. */
  char borrowed_module[1024]; /* A Python module that was imported from there. */
};

INTERNAL struct shared *shared(void);

/* Says whether this process runs under valgrind. The scripts that start valgrind load this library too. */
INTERNAL int is_under_valgrind(void);

/* Fills a buffer with the next pinned random bytes, and returns its size. */
INTERNAL size_t fill_with_entropy(void *buffer, size_t size);
