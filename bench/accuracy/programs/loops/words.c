/* Splits text into words, with branches that follow a pattern. */
#include <stdio.h>
#define APART __attribute__((noipa))

volatile char tracing, trace[256];
enum { SIZE = 8192 };
char text[SIZE];
volatile int last_start;

APART void prepare(void) {
  for (int i = 0; i < SIZE - 1; i++) text[i] = i % 7 == 6 ? ' ' : 'a' + i % 26;
}

APART int count_words(const char *at) {
  if (tracing) trace[0] = 1;
  int words = 0, inside = 0;
  for (; *at; at++) {
    if (*at == ' ') {
      inside = 0;
    } else if (!inside) {
      inside = 1;
      last_start = words++;
    }
  }
  return words;
}

APART unsigned long run(void) {
  unsigned long total = 0;
  for (int round = 0; round < 220; round++) total += count_words(text);
  return total;
}

int main(void) {
  prepare();
  printf("%lu\n", run());
}
