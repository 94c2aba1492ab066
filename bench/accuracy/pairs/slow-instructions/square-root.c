// A distance is compared with the radius, where their squares had been compared. Needs sse2.
#include <emmintrin.h>
APART int within(double x, double y, double radius) {
#if SLOW
  __m128d square = _mm_set_sd(x * x + y * y);
  return _mm_cvtsd_f64(_mm_sqrt_sd(square, square)) < radius;
#else
  return x * x + y * y < radius * radius;
#endif
}
int main(void) {
  int position = 0;
  for (int step = 0; step < 1000000; step++) position += 2 * within(position, 300, 500) - 1;
  printf("%d\n", position);
}
