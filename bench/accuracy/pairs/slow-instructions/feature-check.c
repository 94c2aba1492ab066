// CPUID is asked at each call, where its answer had been kept. Needs sse2.
#include <cpuid.h>
APART int has_sse2(void) {
  static unsigned a, b, c, d;
#if SLOW
  __cpuid(1, a, b, c, d);
#else
  if (!d) __cpuid(1, a, b, c, d);
#endif
  return d >> 26 & 1;
}
int main(void) {
  uint64_t total = 0;
  for (int i = 0; i < 3000; i++) total += has_sse2() + other_work(500);
  printf("%lu\n", total);
}
