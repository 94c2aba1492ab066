// A constant modulus, which the compiler turns into multiplications, becomes a variable.
#if SLOW
uint64_t modulus = 1000000007;
#else
const uint64_t modulus = 1000000007;
#endif
APART uint64_t checksum(void) {
  uint64_t total = 0;
  for (uint64_t i = 0; i < 3000000; i++) total += i * 0x9e3779b97f4a7c15u % modulus;
  return total;
}
int main(void) { printf("%lu %lu\n", checksum(), other_work(1200000)); }
