#include <stdio.h>

#include "ledger.h"

static char *print_amount(long cents, char *end) {
  return end + sprintf(end, "%ld.%02ld,", cents / 100, cents % 100);
}

size_t print_ledger(const long *cents, size_t count, char *text) {
  char *end = text;
  for (size_t i = 0; i < count; i++) end = print_amount(cents[i], end);
  *end = '\0';
  return end - text;
}
