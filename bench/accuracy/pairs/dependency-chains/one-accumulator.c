// Four partial sums become one.
double values[1024];
APART double sum(void) {
  double a = 0, b = 0, c = 0, d = 0;
#pragma GCC unroll 4
  for (int i = 0; i < 1024; i += 4) {
#if SLOW
    a += values[i], a += values[i + 1], a += values[i + 2], a += values[i + 3];
#else
    a += values[i], b += values[i + 1], c += values[i + 2], d += values[i + 3];
#endif
  }
  return a + b + c + d;
}
int main(void) {
  double total = 0;
  for (int i = 0; i < 1024; i++) values[i] = i;
  for (int round = 0; round < 14000; round++) total += sum();
  printf("%.0f\n", total);
}
