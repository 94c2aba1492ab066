/* Copies bytes while it changes their case. */
#include <stdio.h>
#define APART __attribute__((noipa))

volatile char tracing, trace[256];
enum { SIZE = 8192 };
char text[SIZE];
char upper[SIZE];

APART void prepare(void) {
  for (int i = 0; i < SIZE - 1; i++) text[i] = i % 7 == 6 ? ' ' : 'a' + i % 26;
}

APART int convert(char *target, const char *source, int count) {
  if (tracing) trace[0] = 1;
  for (int i = 0; i < count; i++) target[i] = source[i] & ~32;
  return target[count / 2];
}

APART unsigned long run(void) {
  unsigned long total = 0;
  for (int round = 0; round < 330; round++) total += convert(upper, text, SIZE);
  return total;
}

int main(void) {
  prepare();
  printf("%lu\n", run());
}
