#include <stdlib.h>
#include <string.h>

#include "ledger.h"

static long parse_amount(const char *start, size_t length) {
  char digits[32];
  if (length >= sizeof digits) return 0;
  memcpy(digits, start, length);
  digits[length] = '\0';
  long cents = (long)(strtod(digits, NULL) * 100 + 0.5);
  return cents;
}

size_t parse_ledger(const char *text, long *cents) {
  size_t count = 0;
  for (const char *comma; (comma = strchr(text, ',')); text = comma + 1)
    cents[count++] = parse_amount(text, comma - text);
  return count;
}
