// A search by conditional moves becomes one that branches, and stops early.
enum { COUNT = 1024 };
int keys[COUNT];
APART int find(int key) {
  int at = 0;
  for (int step = COUNT / 2; step; step /= 2) {
#if SLOW
    if (keys[at + step] <= key) {
      at += step;
      if (keys[at] == key) break;
    }
#else
    at += step & -(keys[at + step] <= key);
#endif
  }
  return at;
}
int main(void) {
  long total = 0;
  for (int i = 0; i < COUNT; i++) keys[i] = 3 * i;
  for (int i = 0; i < 200000; i++) total += find(next_random() % (3 * COUNT));
  printf("%ld %lu\n", total, other_work(2000000));
}
