#include <stdio.h>

#include "ledger.h"

static char *print_amount(long cents, char *end) {
  end += sprintf(end, "%ld", cents / 100);
  *end++ = '.';
  *end++ = '0' + cents / 10 % 10;
  *end++ = '0' + cents % 10;
  *end++ = ',';
  return end;
}

size_t print_ledger(const long *cents, size_t count, char *text) {
  char *end = text;
  for (size_t i = 0; i < count; i++) end = print_amount(cents[i], end);
  *end = '\0';
  return end - text;
}
