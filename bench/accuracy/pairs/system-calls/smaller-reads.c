// The buffer is halved, so there are twice as many reads.
#if SLOW
enum { BUFFER = 64 };
#else
enum { BUFFER = 128 };
#endif
int main(void) {
  char buffer[BUFFER];
  int input = open("/dev/zero", O_RDONLY);
  long total = 0;
  while (total < 5 << 20) total += read(input, buffer, sizeof buffer);
  printf("%ld\n", total);
}
