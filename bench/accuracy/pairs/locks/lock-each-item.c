// A lock is taken for each item, where it had been taken for each batch.
#include <pthread.h>
pthread_spinlock_t lock;
uint64_t total;
APART void add_batch(void) {
#if SLOW
  for (int i = 0; i < 100; i++) {
    pthread_spin_lock(&lock);
    total += next_random();
    pthread_spin_unlock(&lock);
  }
#else
  pthread_spin_lock(&lock);
  for (int i = 0; i < 100; i++) total += next_random();
  pthread_spin_unlock(&lock);
#endif
}
int main(void) {
  pthread_spin_init(&lock, 0);
  for (int batch = 0; batch < 15000; batch++) add_batch();
  printf("%lu\n", total);
}
