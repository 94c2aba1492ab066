/* Counts the spaces in a string, a byte at a time. */
#include <stdio.h>
#define APART __attribute__((noipa))

volatile char tracing, trace[256];
enum { SIZE = 8192 };
char text[SIZE];

APART void prepare(void) {
  for (int i = 0; i < SIZE - 1; i++) text[i] = i % 7 == 6 ? ' ' : 'a' + i % 26;
}

APART int count_spaces(const char *at) {
  if (tracing) trace[0] = 1;
  int spaces = 0;
  for (; *at; at++) spaces += *at == ' ';
  return spaces;
}

APART unsigned long run(void) {
  unsigned long total = 0;
  for (int round = 0; round < 280; round++) total += count_spaces(text);
  return total;
}

int main(void) {
  prepare();
  printf("%lu\n", run());
}
