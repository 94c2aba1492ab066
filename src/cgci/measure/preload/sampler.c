/* Notes where a native run is, ten thousand times a second.
 *
 * When a process exits, it appends a line for each sample to the file CGCI_SAMPLES: the address within its
 * program or library, in hexadecimal, and that file's path. Only x86-64 is understood. */
#define _GNU_SOURCE
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __x86_64__

#define NANOSECONDS_BETWEEN_SAMPLES 100000
#define MOST_SAMPLES 50000

static uintptr_t addresses[MOST_SAMPLES];
static int taken;
static timer_t timer;
static pid_t sampled_process;

static void take_sample(int signal, siginfo_t *about, void *context) {
  int index = __sync_fetch_and_add(&taken, 1);
  if (index < MOST_SAMPLES) addresses[index] = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}

__attribute__((constructor)) static void start_sampling(void) {
  /* This signal is ignored by default, so one that is still pending at an exec does no harm. */
  struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG};
  struct timespec interval = {0, NANOSECONDS_BETWEEN_SAMPLES};
  if (sigaction(SIGURG, &action, NULL) || timer_create(CLOCK_MONOTONIC, &event, &timer)) return;
  sampled_process = getpid();
  timer_settime(timer, 0, &(struct itimerspec){interval, interval}, NULL);
}

/* Writes the samples that lie in one loaded file. */
static int write_samples(struct dl_phdr_info *object, size_t size, void *output) {
  char program[4096] = "";
  if (!*object->dlpi_name && readlink("/proc/self/exe", program, sizeof program - 1) < 0) return 0;
  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
    for (int index = 0; segment->p_type == PT_LOAD && index < taken && index < MOST_SAMPLES; index++) {
      uintptr_t address = addresses[index] - object->dlpi_addr;
      if (address - segment->p_vaddr < segment->p_memsz)
        dprintf(fileno(output), "%lx %s\n", address, *program ? program : object->dlpi_name);
    }
  }
  return 0;
}

__attribute__((destructor)) static void finish_sampling(void) {
  const char *path = getenv("CGCI_SAMPLES");
  if (getpid() != sampled_process || !path) return; /* A forked child has only a copy of its parent's samples. */
  timer_delete(timer);
  FILE *output = fopen(path, "a");
  if (!output) return;
  dl_iterate_phdr(write_samples, output);
  fclose(output);
}

#endif
