/* Four threads take blocks from a queue under a mutex, and compress and checksum them. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4, BLOCKS = 500, SIZE = 1024 };
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
unsigned next_block;
uint32_t checksums[BLOCKS];

void fill_block(unsigned char *block, uint32_t state) {
  for (int i = 0; i < SIZE; i++) {
    state = state * 1664525 + 1013904223;
    block[i] = i && state >> 30 ? block[i - 1] : state >> 16;
  }
}

size_t compress(const unsigned char *block, unsigned char *packed) {
  size_t length = 0;
  for (int i = 0, repeats; i < SIZE; i += repeats) {
    for (repeats = 1; repeats < 255 && i + repeats < SIZE && block[i + repeats] == block[i];) repeats++;
    packed[length++] = repeats;
    packed[length++] = block[i];
  }
  return length;
}

uint32_t crc(const unsigned char *bytes, size_t length) {
  uint32_t sum = ~0u;
  for (size_t i = 0; i < length; i++) {
    sum ^= bytes[i];
    for (int bit = 0; bit < 8; bit++) sum = sum >> 1 ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return ~sum;
}

void *run(void *unused) {
  unsigned char block[SIZE], packed[2 * SIZE];
  for (;;) {
    pthread_mutex_lock(&lock);
    unsigned number = next_block++;
    pthread_mutex_unlock(&lock);
    if (number >= BLOCKS) return NULL;
    fill_block(block, number);
    checksums[number] = crc(packed, compress(block, packed));
  }
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, run, NULL);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  printf("%u\n", crc((unsigned char *)checksums, sizeof checksums));
}
