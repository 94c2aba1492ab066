#include <stdio.h>
#include <string.h>

#include "ledger.h"

enum { ENTRIES = 1000, ROUNDS = 45 };

static long cents[ENTRIES];
static char text[ENTRIES * 24];

static long total(void) {
  long sum = 0;
  for (int i = 0; i < ENTRIES; i++) sum += cents[i];
  return sum;
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  char *end = text;
  for (long i = 0; i < ENTRIES; i++) {
    cents[i] = i * 7919 % 1000000;
    end += sprintf(end, "%ld.%02ld,", cents[i] / 100, cents[i] % 100);
  }

  long checksum = 0;
  for (int round = 0; round < ROUNDS; round++) {
    if (!strcmp(argv[1], "parse")) checksum += parse_ledger(text, cents);
    if (!strcmp(argv[1], "print")) checksum += print_ledger(cents, ENTRIES, text);
    checksum += total();
  }
  printf("%ld\n", checksum);
}
