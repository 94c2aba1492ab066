// memset becomes a loop over fields.
enum { CELLS = 4096 };
struct cell {
  volatile int owner, age, weight, flags;
} cells[CELLS];
APART void clear(struct cell *first, long count) {
#if SLOW
  for (long i = 0; i < count; i++) first[i].owner = first[i].age = first[i].weight = first[i].flags = 0;
#else
  memset(first, 0, count * sizeof *first);
#endif
}
int main(void) {
  for (int round = 0; round < 600; round++) clear(cells, CELLS);
  printf("%d\n", cells[77].age);
}
