#include <stddef.h>

/* Read comma-separated amounts as cents. Returns how many there were. */
size_t parse_ledger(const char *text, long *cents);

/* Write cents as comma-separated amounts. Returns the length of the text. */
size_t print_ledger(const long *cents, size_t count, char *text);
