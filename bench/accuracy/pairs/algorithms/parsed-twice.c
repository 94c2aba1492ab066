// Each number is parsed once to check it, and again to use it.
APART double parse(const char *text) {
#if SLOW
  if (strtod(text, 0) < 0) return 0;
#endif
  return strtod(text, 0);
}
int main(void) {
  const char *texts[] = {"3.14159265", "2718.281828e-3", "0.000123456", "98765.4321"};
  double total = 0;
  for (int i = 0; i < 40000; i++) total += parse(texts[i % 4]);
  printf("%.3f\n", total);
}
