// A multiplication by the reciprocal becomes a division.
APART double smooth(double weight) {
  double level = 0;
  for (int i = 0; i < 2500000; i++) {
#if SLOW
    level = (level + i) / weight;
#else
    level = (level + i) * (1 / weight);
#endif
  }
  return level;
}
int main(void) { printf("%.1f\n", smooth(4)); }
