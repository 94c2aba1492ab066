// A median is found by sorting, where a selection had done.
#include <algorithm>
APART int median(int *values, int count) {
#if SLOW
  std::sort(values, values + count);
#else
  std::nth_element(values, values + count / 2, values + count);
#endif
  return values[count / 2];
}
int main() {
  long total = 0;
  for (int round = 0; round < 3000; round++) {
    int values[101];
    for (int &value : values) value = next_random();
    total += median(values, 101);
  }
  printf("%ld\n", total);
}
