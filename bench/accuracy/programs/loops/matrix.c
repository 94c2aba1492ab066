/* Multiplies small matrices, in short nested loops. It is the most sensitive to alignment, so it runs long
   enough that starting the process hides little of that. */
#include <stdio.h>
#define APART __attribute__((noipa))

volatile char tracing, trace[256];
enum { SIDE = 24 };
int left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];

APART void prepare(void) {
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) left[i][j] = right[j][i] = i + 2 * j;
}

APART int multiply(int side) {
  if (tracing) trace[0] = 1;
  for (int i = 0; i < side; i++)
    for (int j = 0; j < side; j++) {
      int cell = 0;
      for (int k = 0; k < side; k++) cell += left[i][k] * right[k][j];
      product[i][j] = cell;
    }
  return product[3][5];
}

APART unsigned long run(void) {
  unsigned long total = 0;
  for (int round = 0; round < 750; round++) total += multiply(SIDE);
  return total;
}

int main(void) {
  prepare();
  printf("%lu\n", run());
}
