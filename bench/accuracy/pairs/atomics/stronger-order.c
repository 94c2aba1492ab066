// A release store becomes sequentially consistent.
long progress;
int main(void) {
  uint64_t total = 0;
  for (long i = 0; i < 2000000; i++) {
    total += next_random();
#if SLOW
    __atomic_store_n(&progress, i, __ATOMIC_SEQ_CST);
#else
    __atomic_store_n(&progress, i, __ATOMIC_RELEASE);
#endif
  }
  printf("%lu %lu\n", total, other_work(3000000));
}
