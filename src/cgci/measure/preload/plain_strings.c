/* String routines whose cost depends on their input and not on its address.
 *
 * glibc's take other paths near a page's end or off a vector's boundary, so any edit that moves a string
 * can change their count. A difference that vanishes under these was a matter of layout. */
#include <stddef.h>

#define NO_LIMIT ((size_t)-1)

typedef const unsigned char *Bytes;
/* Copying and filling go a block at a time. A block may lie at any address, and overlay any type. */
typedef struct { char bytes[32]; } __attribute__((packed, may_alias)) Block;

/* Each routine has its own copy of a shared loop, so that a profile shows which of them did the work. */
#define SHARED_LOOP static inline __attribute__((always_inline))

SHARED_LOOP size_t length_of(const char *text, size_t limit) {
  size_t length = 0;
  while (length < limit && text[length]) length++;
  return length;
}

size_t strnlen(const char *text, size_t limit) { return length_of(text, limit); }
size_t strlen(const char *text) { return length_of(text, NO_LIMIT); }

SHARED_LOOP int compare_strings(const char *a, const char *b, size_t limit) {
  while (limit && *a && *a == *b) {
    a++;
    b++;
    limit--;
  }
  return limit ? *(Bytes)a - *(Bytes)b : 0;
}

int strncmp(const char *a, const char *b, size_t limit) { return compare_strings(a, b, limit); }
int strcmp(const char *a, const char *b) { return compare_strings(a, b, NO_LIMIT); }

int memcmp(const void *a, const void *b, size_t size) {
  Bytes left = a, right = b;
  for (size_t index = 0; index < size; index++) {
    if (left[index] != right[index]) return left[index] - right[index];
  }
  return 0;
}

int bcmp(const void *a, const void *b, size_t size) { return memcmp(a, b, size); }

void *memchr(const void *bytes, int wanted, size_t size) {
  for (Bytes byte = bytes; size--; byte++) {
    if (*byte == (unsigned char)wanted) return (void *)byte;
  }
  return NULL;
}

char *strchr(const char *text, int wanted) {
  for (; *text != (char)wanted; text++) {
    if (!*text) return NULL;
  }
  return (char *)text;
}

char *strrchr(const char *text, int wanted) {
  const char *last = NULL;
  do {
    if (*text == (char)wanted) last = text;
  } while (*text++);
  return (char *)last;
}

SHARED_LOOP void *copy(void *target, const void *source, size_t size) {
  char *to = target;
  const char *from = source;
  Block block; /* Each block is read whole before it is written, since the two places may overlap. */
  if ((size_t)(to - from) >= size) {
    /* The target does not begin within the source, so copying forwards is safe. */
    while (size >= sizeof block) {
      block = *(Block *)from;
      *(Block *)to = block;
      size -= sizeof block;
      to += sizeof block;
      from += sizeof block;
    }
    while (size--) *to++ = *from++;
  } else {
    while (size >= sizeof block) {
      size -= sizeof block;
      block = *(Block *)(from + size);
      *(Block *)(to + size) = block;
    }
    while (size--) to[size] = from[size];
  }
  return target;
}

void *memmove(void *target, const void *source, size_t size) { return copy(target, source, size); }
void *memcpy(void *target, const void *source, size_t size) { return copy(target, source, size); }
char *strcpy(char *target, const char *source) { return copy(target, source, length_of(source, NO_LIMIT) + 1); }

void *memset(void *target, int value, size_t size) {
  char *to = target;
  Block block;
  for (size_t index = 0; index < sizeof block; index++) block.bytes[index] = value;
  while (size >= sizeof block) {
    *(Block *)to = block;
    size -= sizeof block;
    to += sizeof block;
  }
  while (size--) *to++ = value;
  return target;
}
