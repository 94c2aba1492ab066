// A table's size need no longer be a power of two.
APART uint64_t walk(uint64_t size) {
  uint64_t at = 1;
  for (uint64_t i = 0; i < 2000000; i++) {
#if SLOW
    at = (at * 0x9e3779b97f4a7c15u + i) % size;
#else
    at = (at * 0x9e3779b97f4a7c15u + i) & (size - 1);
#endif
  }
  return at;
}
int main(void) { printf("%lu\n", walk(1 << 20)); }
