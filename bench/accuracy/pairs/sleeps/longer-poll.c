// The timeout of a poll that finds nothing grows. No instruction is added.
#include <poll.h>
#if SLOW
enum { TIMEOUT = 8 };
#else
enum { TIMEOUT = 3 };
#endif
int main(void) {
  int ends[2];
  if (pipe(ends)) return 1;
  struct pollfd wanted = {ends[0], POLLIN};
  printf("%d %lu\n", poll(&wanted, 1, TIMEOUT), other_work(1500000));
}
