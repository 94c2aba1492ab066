// A short pause follows each batch.
int main(void) {
  uint64_t total = 0;
  for (int batch = 0; batch < 20; batch++) {
    total += other_work(80000 + batch);
#if SLOW
    usleep(500);
#endif
  }
  printf("%lu\n", total);
}
