/* What the parts of the preloaded library have in common. */
#undef _FORTIFY_SOURCE
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define INTERNAL __attribute__((visibility("hidden")))

#define SECOND 1000000000LL
#define MILLISECOND 1000000LL
#define PATH_BYTES 1024
#define MOST_PAUSES 256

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
  int64_t date;        /* Where the wall clock starts under seed 0. */
  int64_t real_start;  /* A file that is no older than this was written by the run. */
  int64_t layout_seed;
  int64_t heap_shift;
  int64_t timer_stretch; /* Beside busy threads, a wait lasts so many times as long. 0 leaves it alone. */
  /* Observations */
  int64_t clock_reads;
  int64_t over_budget;
  int64_t failed_exits;    /* Processes that saw themselves exit with a failure. */
  int64_t failed_children; /* Processes whose parent saw them exit with a failure. */
  int64_t uses_entropy;
  int64_t uses_ids_or_threads;
  int64_t uses_real_time;
  int64_t timer_ticks; /* Waits that ran out while other threads were busy. */
  /* Paths */
  char checkout[PATH_BYTES];        /* The user's own checkout, with a closing slash. */
  char process_folder[PATH_BYTES];  /* Where each process keeps its state, with a closing slash. */
  char borrowed_module[PATH_BYTES]; /* A Python module that was imported from the checkout. */
  /* The run's first long waits, by which file_times.c dates a write. */
  int64_t pause_count;
  struct pause { int64_t real_end, elapsed; } pauses[MOST_PAUSES];
};

/* What a process keeps through an exec, and shows to its parent and children. */
struct process {
  int64_t has_started;
  uint64_t stream, numbers_drawn; /* Of its entropy. */
  uint64_t children;
  int64_t elapsed;           /* Pinned time since the run began. */
  int64_t elapsed_elsewhere; /* The part that passed in other processes, which its CPU clocks leave out. */
  int64_t last_childs_end;
};

/* Returns one of two values without a branch, so that the count is the same for either. */
static inline int64_t choose(int condition, int64_t if_true, int64_t if_false) {
  return if_false ^ ((if_true ^ if_false) & -(int64_t)condition);
}

/* Returns the number that the SplitMix64 generator gives at a position. That at position 0 is 0. */
static inline uint64_t scramble(uint64_t position) {
  uint64_t z = position * 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

pid_t __getpid(void); /* Unlike getpid, this is not reported as the program's use of its id. */

/* These are inline because a read of the pinned clock should cost about what a real one does. */
INTERNAL extern struct shared *mapped_run;
INTERNAL extern struct process *own_process;
INTERNAL struct shared *map_run(void);
INTERNAL struct process *find_own_process(void);
static inline struct shared *shared(void) { return mapped_run ? mapped_run : map_run(); }
static inline struct process *this_process(void) { return own_process ? own_process : find_own_process(); }

/* Says whether this process runs under valgrind. The scripts that start valgrind load this library too. */
INTERNAL int is_under_valgrind(void);

/* Fills a buffer with the next pinned random bytes, and returns its size. */
INTERNAL size_t fill_with_entropy(void *buffer, size_t size);

/* processes.c */
INTERNAL void report_end_to_parent(void);
INTERNAL void catch_up_with_child(pid_t id);

/* Returns the path that a program means, which differs only if it was moved and names itself through /proc.
 * A library without layout.c has no such function. */
INTERNAL __attribute__((weak)) const char *true_path(const char *path);

/* These return nanoseconds: where the pinned wall clock starts, and what a real clock shows. */
INTERNAL int64_t wall_start(void);
INTERNAL int64_t real_time(clockid_t clock);

/* Notes that a wait has just run out, for the times of the files that are written after it. */
INTERNAL void note_pause(int64_t duration);

/* timers.c. What `begin_wait` returns goes to `end_wait` if the wait runs out, with the lock that is then held. */
INTERNAL extern int has_threads;
INTERNAL int64_t begin_wait(void);
INTERNAL void end_wait(int64_t begun, int64_t duration, pthread_mutex_t *held);
