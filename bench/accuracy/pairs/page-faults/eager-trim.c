// The heap is given back to the kernel after each request.
#include <malloc.h>
APART long serve(int request) {
  char *volatile body = malloc(100000);
  for (int at = 0; at < 100000; at += 1000) body[at] = request;
  long answer = body[5000] + other_work(5000);
  free(body);
  return answer;
}
int main(void) {
  unsigned long total = 0;
  for (int request = 0; request < 300; request++) {
    total += serve(request);
#if SLOW
    malloc_trim(0);
#endif
  }
  printf("%lu\n", total);
}
