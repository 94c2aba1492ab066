// The arrays may now overlap, so the loop is no longer vectorised.
enum { COUNT = 2048 };
short left[COUNT], right[COUNT];
#if SLOW
APART void mix(short *target, const short *source) {
#else
APART void mix(short *restrict target, const short *restrict source) {
#endif
  for (int i = 0; i < COUNT; i++) target[i] = target[i] * 3 + source[i];
}
int main(void) {
  for (int i = 0; i < COUNT; i++) right[i] = i;
  for (int round = 0; round < 2800; round++) mix(left, right);
  printf("%d\n", left[77]);
}
