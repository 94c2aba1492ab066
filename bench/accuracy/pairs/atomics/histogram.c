// The counters become atomic.
unsigned counters[64];
int main(void) {
  for (int i = 0; i < 2500000; i++) {
#if SLOW
    __atomic_fetch_add(&counters[next_random() % 64], 1, __ATOMIC_RELAXED);
#else
    counters[next_random() % 64]++;
#endif
  }
  printf("%u\n", counters[7]);
}
