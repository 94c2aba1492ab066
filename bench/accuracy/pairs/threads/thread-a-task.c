// Each small task gets a thread of its own.
#include <pthread.h>
uint64_t total;
void *task(void *unused) {
  total += other_work(8000);
  return unused;
}
int main(void) {
  for (int i = 0; i < 200; i++) {
#if SLOW
    pthread_t thread;
    pthread_create(&thread, 0, task, 0);
    pthread_join(thread, 0);
#else
    task(0);
#endif
  }
  printf("%lu\n", total);
}
