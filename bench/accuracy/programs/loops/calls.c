/* Calls a tiny function through a pointer. */
#include <stdio.h>
#define APART __attribute__((noipa))

volatile char tracing, trace[256];
enum { SIZE = 4096 };
unsigned values[SIZE];

APART unsigned twice(unsigned value) {
  return 2 * value + 1;
}

APART void prepare(void) {
  for (unsigned i = 0; i < SIZE; i++) values[i] = i * 2654435761u >> 20;
}

APART unsigned apply(unsigned (*function)(unsigned)) {
  if (tracing) trace[0] = 1;
  unsigned total = 0;
  for (int i = 0; i < SIZE; i++) total += function(values[i]);
  return total;
}

APART unsigned long run(void) {
  unsigned long total = 0;
  for (int round = 0; round < 380; round++) total += apply(twice);
  return total;
}

int main(void) {
  prepare();
  printf("%lu\n", run());
}
