// A loop over bytes becomes `repne scasb`, as gcc inlines it for size. Needs sse2.
APART long length(const char *text) {
#if SLOW
  long left = -1;
  __asm__ volatile("repne scasb" : "+D"(text), "+c"(left) : "a"(0) : "memory", "cc");
  return -left - 2;
#else
  const volatile char *at = text;
  while (*at) at++;
  return at - text;
#endif
}
int main(void) {
  static char text[2001];
  long total = 0;
  memset(text, 'a', 2000);
  for (int round = 0; round < 4000; round++) total += length(text + round % 16);
  printf("%ld\n", total);
}
