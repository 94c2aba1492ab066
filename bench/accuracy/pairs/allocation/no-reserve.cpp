// A vector is no longer given its size beforehand.
#include <vector>
APART long gather(int seed) {
  std::vector<int> found;
#if SLOW
#else
  found.reserve(20);
#endif
  for (int i = 0; i < 20; i++) found.push_back(seed ^ i);
  return found[seed % 20];
}
int main() {
  long total = 0;
  for (int seed = 0; seed < 28000; seed++) total += gather(seed);
  printf("%ld\n", total);
}
