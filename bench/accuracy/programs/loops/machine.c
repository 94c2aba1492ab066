/* Interprets byte code through a jump table. */
#include <stdio.h>
#define APART __attribute__((noipa))

volatile char tracing, trace[256];
enum { SIZE = 4096 };
unsigned char code[SIZE];

APART void prepare(void) {
  for (int i = 0; i < SIZE; i++) code[i] = i * 5 % 6;
}

APART unsigned interpret(unsigned value) {
  if (tracing) trace[0] = 1;
  for (int at = 0; at < SIZE; at++) switch (code[at]) {
    case 0: value += 3; break;
    case 1: value ^= at; break;
    case 2: value *= 5; break;
    case 3: value -= at; break;
    case 4: value = ~value; break;
    case 5: value >>= 1; break;
  }
  return value;
}

APART unsigned long run(void) {
  unsigned long total = 0;
  for (int round = 0; round < 280; round++) total += interpret(round);
  return total;
}

int main(void) {
  prepare();
  printf("%lu\n", run());
}
