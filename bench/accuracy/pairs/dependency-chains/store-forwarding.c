// A word is put together in memory, where it had been put together by shifts.
APART uint32_t pack(uint16_t low, uint16_t high) {
#if SLOW
  volatile union { uint16_t halves[2]; uint32_t word; } both;
  both.halves[0] = low;
  both.halves[1] = high;
  return both.word;
#else
  return low | (uint32_t)high << 16;
#endif
}
int main(void) {
  uint32_t value = 1;
  for (int i = 0; i < 2000000; i++) value = pack(value >> 13, value + i) * 2654435761u;
  printf("%u\n", value);
}
