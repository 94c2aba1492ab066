#define _GNU_SOURCE 1
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noipa))
// The compiler must produce this value, and may assume nothing about it afterwards.
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

static inline uint32_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 33;
}

// Stands for the rest of a program. It takes about six cycles a step, on any recent CPU.
APART static uint64_t other_work(long steps) {
  uint64_t value = 3;
#pragma GCC unroll 4
  while (steps--) value = (value * value + 1) * 0x9e3779b97f4a7c15u;
  return value;
}
