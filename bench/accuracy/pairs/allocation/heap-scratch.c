// A scratch buffer moves from the stack to the heap.
APART long label(char *scratch, int number) {
  for (int i = 0; i < 8; i++) scratch[i] = number >> i;
  return scratch[number % 8];
}
int main(void) {
  long total = 0;
  for (int i = 0; i < 130000; i++) {
#if SLOW
    char *scratch = calloc(1, 2000);
    total += label(scratch, i);
    free(scratch);
#else
    char scratch[2000];
    total += label(scratch, i);
#endif
  }
  printf("%ld %lu\n", total, other_work(500000));
}
