// Zeroed memory comes from a new mapping each time, where one buffer had been cleared.
#include <sys/mman.h>
enum { SIZE = 1 << 17 };
APART long use(char *scratch) {
  long total = 0;
  for (int at = 0; at < SIZE; at += 512) total += scratch[at] += at / 512;
  return total;
}
int main(void) {
  long total = 0;
  for (int round = 0; round < 200; round++) {
#if SLOW
    char *scratch = mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    total += use(scratch);
    munmap(scratch, SIZE);
#else
    static char scratch[SIZE];
    total += use(memset(scratch, 0, SIZE));
#endif
  }
  printf("%ld %lu\n", total, other_work(1000000));
}
