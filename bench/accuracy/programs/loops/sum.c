/* Adds up an array, in a loop of four instructions. */
#include <stdio.h>
#define APART __attribute__((noipa))

volatile char tracing, trace[256];
enum { SIZE = 4096 };
unsigned values[SIZE];

APART void prepare(void) {
  for (unsigned i = 0; i < SIZE; i++) values[i] = i * 2654435761u >> 20;
}

APART unsigned long sum(int count) {
  if (tracing) trace[0] = 1;
  unsigned long total = 0;
  for (int i = 0; i < count; i++) total += values[i];
  return total;
}

APART unsigned long run(void) {
  unsigned long total = 0;
  for (int round = 0; round < 1000; round++) total += sum(SIZE);
  return total;
}

int main(void) {
  prepare();
  printf("%lu\n", run());
}
