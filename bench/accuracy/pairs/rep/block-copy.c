// An inlined `rep movsb` becomes a loop over words. Needs erms.
enum { SIZE = 16384 };
long from[SIZE / 8] __attribute__((aligned(64))), to[SIZE / 8] __attribute__((aligned(64)));
APART void copy(long *target, const long *source, long size) {
#if SLOW
  for (long i = 0; i < size / 8; i++) target[i] = source[i];
#else
  __asm__ volatile("rep movsb" : "+D"(target), "+S"(source), "+c"(size) : : "memory");
#endif
}
int main(void) {
  for (int round = 0; round < 3000; round++) {
    from[round % 2048] = round;
    copy(to, from, SIZE);
  }
  printf("%ld\n", to[77]);
}
