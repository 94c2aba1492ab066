// A path that valgrind never takes is removed. Needs avx512_vpopcntdq.
typedef long long Wide __attribute__((vector_size(64)));
union {
  uint64_t words[1024];
  Wide blocks[128];
} set;
#if SLOW
#else
__attribute__((target("avx512f,avx512vpopcntdq"))) APART long wide_count(void) {
  Wide totals = {0};
  long total = 0;
  for (int i = 0; i < 128; i++) totals += __builtin_ia32_vpopcountq_v8di(set.blocks[i]);
  for (int i = 0; i < 8; i++) total += totals[i];
  return total;
}
#endif
APART long count(void) {
#if SLOW
#else
  if (__builtin_cpu_supports("avx512vpopcntdq")) return wide_count();
#endif
  long total = 0;
  for (int i = 0; i < 1024; i++) total += __builtin_popcountll(set.words[i]);
  return total;
}
int main(void) {
  long total = 0;
  for (int i = 0; i < 1024; i++) set.words[i] = next_random();
  for (int round = 0; round < 1400; round++) total += count();
  printf("%ld\n", total);
}
