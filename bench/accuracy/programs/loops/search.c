/* Searches a short list, in a loop that ends early. */
#include <stdio.h>
#define APART __attribute__((noipa))

volatile char tracing, trace[256];
enum { SIZE = 4096 };
unsigned values[SIZE];

APART void prepare(void) {
  for (unsigned i = 0; i < SIZE; i++) values[i] = i * 2654435761u >> 20;
}

APART int find_all(int count) {
  if (tracing) trace[0] = 1;
  int steps = 0;
  for (int wanted = 0; wanted < count; wanted++) {
    int at = 0;
    while (values[at] != values[wanted % 16]) at++;
    steps += at;
  }
  return steps;
}

APART unsigned long run(void) {
  unsigned long total = 0;
  for (int round = 0; round < 100; round++) total += find_all(SIZE);
  return total;
}

int main(void) {
  prepare();
  printf("%lu\n", run());
}
