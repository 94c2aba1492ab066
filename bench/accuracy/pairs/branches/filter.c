// A branchless filter gets a branch on random data.
APART int keep_odd(uint32_t *kept, int count) {
  int length = 0;
  for (int i = 0; i < count; i++) {
    uint32_t value = next_random();
#if SLOW
    if (value & 1) kept[length++] = value;
#else
    kept[length] = value;
    length += value & 1;
#endif
  }
  return length;
}
int main(void) {
  static uint32_t kept[2001];
  long total = 0;
  for (int round = 0; round < 1000; round++) total += keep_odd(kept, 2000);
  printf("%ld\n", total);
}
