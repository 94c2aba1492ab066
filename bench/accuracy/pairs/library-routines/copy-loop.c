// memcpy becomes a loop over words.
enum { WORDS = 8192 };
long from[WORDS], to[WORDS];
APART void copy(long *target, const long *source, long words) {
#if SLOW
  for (long i = 0; i < words; i++) target[i] = source[i];
#else
  memcpy(target, source, words * sizeof *source);
#endif
}
int main(void) {
  for (int round = 0; round < 1000; round++) {
    from[round] = round;
    copy(to, from, WORDS);
  }
  printf("%ld\n", to[77]);
}
