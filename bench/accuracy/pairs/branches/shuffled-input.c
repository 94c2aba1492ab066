// The same values come in no order, where they had come in runs. The instructions are the same.
enum { COUNT = 1 << 18 };
unsigned char flags[COUNT];
volatile int accepted, refused;
APART void sort_out(void) {
  for (int i = 0; i < COUNT; i++)
    if (flags[i]) accepted = i;
    else refused = i;
}
int main(void) {
#if SLOW
  int mask = 1;
#else
  int mask = 0;
#endif
  OPAQUE(mask);
  for (int i = 0; i < COUNT; i++) flags[i] = (i >> 10 & 1) ^ (next_random() & mask);
  for (int round = 0; round < 6; round++) sort_out();
  printf("%lu\n", other_work(1500000));
}
