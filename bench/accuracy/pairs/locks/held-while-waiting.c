// Four threads each wait for a device, and now hold the lock while they do.
#include <pthread.h>
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
uint64_t total;
void *work(void *unused) {
#if SLOW
  pthread_mutex_lock(&lock);
  usleep(3000);
#else
  usleep(3000);
  pthread_mutex_lock(&lock);
#endif
  total += other_work(100000);
  pthread_mutex_unlock(&lock);
  return unused;
}
int main(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, work, 0);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
  printf("%lu\n", total);
}
