// A hash that took two words a step, with one multiplication in its chain, takes them one by one.
uint64_t words[1024];
APART uint64_t hash(uint64_t value, uint64_t factor) {
  uint64_t square = factor * factor;
  OPAQUE(square);
  for (int i = 0; i < 1024; i += 2) {
#if SLOW
    value = (value * factor + words[i]) * factor + words[i + 1];
#else
    uint64_t both = words[i] * factor + words[i + 1];
    OPAQUE(both);
    value = value * square + both;
#endif
  }
  return value;
}
int main(void) {
  uint64_t value = 0;
  for (int i = 0; i < 1024; i++) words[i] = next_random();
  for (int round = 0; round < 8000; round++) value = hash(value, 1099511628211);
  printf("%lu\n", value);
}
