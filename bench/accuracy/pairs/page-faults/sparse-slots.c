// Each slot is padded to a page of its own.
#include <sys/mman.h>
#if SLOW
enum { SLOT = 4096 };
#else
enum { SLOT = 64 };
#endif
enum { SLOTS = 4000 };
char slots[SLOTS][SLOT] __attribute__((aligned(4096)));
int main(void) {
  madvise(slots, sizeof slots, MADV_NOHUGEPAGE);
  for (int i = 0; i < SLOTS; i++) slots[i][0] = i;
  printf("%d %lu\n", slots[77][0], other_work(3500000));
}
