// Each record gets its own write, where stdio had buffered them.
int main(void) {
  FILE *log = fopen("/dev/null", "w");
  long written = 0;
  for (long record = 0; record < 100000; record++) {
#if SLOW
    written += write(fileno(log), &record, sizeof record);
#else
    written += fwrite(&record, 1, sizeof record, log);
#endif
  }
  printf("%ld\n", written);
}
