// The two loops over a matrix are swapped.
enum { SIDE = 1024 };
unsigned char matrix[SIDE][SIDE];
APART void add(int amount) {
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) {
#if SLOW
      ((volatile unsigned char *)matrix[j])[i] += amount;
#else
      ((volatile unsigned char *)matrix[i])[j] += amount;
#endif
    }
}
int main(void) {
  for (int round = 0; round < 3; round++) add(round);
  printf("%d\n", matrix[7][7]);
}
