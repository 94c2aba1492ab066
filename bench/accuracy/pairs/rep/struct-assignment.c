// An assignment, for which gcc inlines `rep movsq`, becomes a loop over the fields. Needs erms.
struct state {
  int registers[1024];
} __attribute__((aligned(64))) current, saved;
APART void save(struct state *target, const struct state *source, int count) {
#if SLOW
  for (int i = 0; i < count; i++) target->registers[i] = ((const volatile int *)source->registers)[i];
#else
  *target = *source;
#endif
}
int main(void) {
  for (int round = 0; round < 6500; round++) {
    current.registers[round % 1024] = round;
    save(&saved, &current, 1024);
  }
  printf("%d\n", saved.registers[77]);
}
