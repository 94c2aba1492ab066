// A path that valgrind never takes does its work many times. Needs avx512f.
#include <immintrin.h>
int values[4096] __attribute__((aligned(64)));
__attribute__((target("avx512f"))) APART int wide_product(void) {
  __m512i product = _mm512_set1_epi32(1);
  for (int i = 0; i < 4096; i += 16) product = _mm512_mullo_epi32(product, _mm512_load_si512(values + i));
  return _mm512_reduce_mul_epi32(product);
}
APART int product(void) {
  if (__builtin_cpu_supports("avx512f")) {
#if SLOW
    for (int pass = 0; pass < 20; pass++) wide_product();
#endif
    return wide_product();
  }
  unsigned result = 1;
  for (int i = 0; i < 4096; i++) result *= values[i];
  return result;
}
int main(void) {
  long total = 0;
  for (int i = 0; i < 4096; i++) values[i] = 2 * i + 1;
  for (int round = 0; round < 2000; round++) total += product();
  printf("%ld %lu\n", total, other_work(1000000));
}
