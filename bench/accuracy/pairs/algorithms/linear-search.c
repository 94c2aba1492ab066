// An index gives way to a search of the list.
enum { COUNT = 64 };
int keys[COUNT], places[COUNT];
APART int find(int key) {
#if SLOW
  int at = 0;
  while (keys[at] != key) at++;
  return at;
#else
  return places[key];
#endif
}
int main(void) {
  long total = 0;
  for (int i = 0; i < COUNT; i++) places[keys[i] = i * 37 % COUNT] = i;
  for (int i = 0; i < 200000; i++) total += find(next_random() % COUNT);
  printf("%ld %lu\n", total, other_work(1500000));
}
