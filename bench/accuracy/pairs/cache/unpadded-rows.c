// Rows lose their padding, so that a column's cells compete for one set of the cache.
#if SLOW
enum { WIDTH = 1024 };
#else
enum { WIDTH = 1040 };
#endif
volatile int grid[64][WIDTH];
int main(void) {
  for (int round = 0; round < 16; round++)
    for (int x = 0; x < 1024; x++)
      for (int y = 0; y < 64; y++) grid[y][x] += x;
  printf("%d %lu\n", grid[7][7], other_work(1000000));
}
