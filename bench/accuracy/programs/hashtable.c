/* Counts visits in a chained hash table, which takes its seed from the clock as Lua's does. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { VISITS = 22000, USERS = 6000 };
struct entry { struct entry *next; char *key; unsigned visits; };
struct entry **buckets;
size_t capacity, used;
uint32_t seed;

uint32_t hash_of(const char *key) {
  uint32_t hash = seed;
  while (*key) hash ^= (hash << 5) + (hash >> 2) + (unsigned char)*key++;
  return hash;
}

void grow(void) {
  size_t larger = capacity ? 2 * capacity : 16;
  struct entry **moved = calloc(larger, sizeof *moved);
  for (size_t i = 0; i < capacity; i++)
    for (struct entry *entry = buckets[i], *next; entry; entry = next) {
      struct entry **slot = &moved[hash_of(entry->key) % larger];
      next = entry->next;
      entry->next = *slot;
      *slot = entry;
    }
  free(buckets);
  buckets = moved;
  capacity = larger;
}

struct entry *find_or_add(const char *key) {
  if (used >= capacity) grow();
  struct entry **slot = &buckets[hash_of(key) % capacity];
  for (struct entry *entry = *slot; entry; entry = entry->next)
    if (strcmp(entry->key, key) == 0) return entry;
  struct entry *added = malloc(sizeof *added);
  *added = (struct entry){*slot, strdup(key), 0};
  used++;
  return *slot = added;
}

unsigned long run(void) {
  char key[32];
  unsigned long total = 0;
  for (unsigned i = 0; i < VISITS; i++) {
    snprintf(key, sizeof key, "user:%u", i * 7919 % USERS);
    total += ++find_or_add(key)->visits;
  }
  return total;
}

int main(void) {
  seed = time(NULL);
  printf("%lu\n", run());
}
