/* Blurs an image and equalizes its histogram. The order of its loops decides how the cache fares. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 640, LEVELS = 256 };
unsigned short image[SIDE][SIDE], blurred[SIDE][SIDE];
unsigned histogram[LEVELS];

void paint(void) {
  for (int y = 0; y < SIDE; y++)
    for (int x = 0; x < SIDE; x++) image[y][x] = (x * x + 3 * y) % 251;
}

void blur(void) {
  for (int y = 1; y < SIDE - 1; y++)
    for (int x = 1; x < SIDE - 1; x++)
      blurred[y][x] = (image[y - 1][x] + image[y + 1][x] + image[y][x - 1] + image[y][x + 1] + image[y][x]) / 5;
}

void count_levels(void) {
  memset(histogram, 0, sizeof histogram);
  for (int y = 0; y < SIDE; y++)
    for (int x = 0; x < SIDE; x++) histogram[blurred[y][x]]++;
}

void equalize(void) {
  unsigned mapped[LEVELS], below = 0;
  for (int level = 0; level < LEVELS; level++) mapped[level] = (below += histogram[level]) * 255 / (SIDE * SIDE);
  for (int y = 0; y < SIDE; y++)
    for (int x = 0; x < SIDE; x++) image[y][x] = mapped[blurred[y][x]];
}

void run(void) {
  paint();
  blur();
  count_levels();
  equalize();
}

int main(void) {
  run();
  for (int i = 0; i < SIDE; i += 64) printf("%u\n", image[i][SIDE - 1 - i]);
}
