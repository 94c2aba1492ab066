/* String routines whose cost depends on their input and not on its address.
 *
 * glibc's take other paths near a page's end or off a vector's boundary, so any edit that moves a string
 * can change their count. A difference that vanishes under these was a matter of layout. */
#include <stddef.h>

typedef const unsigned char *Bytes;
typedef struct { char bytes[32]; } __attribute__((packed, may_alias)) Block;

size_t strnlen(const char *text, size_t most) {
  size_t length = 0;
  while (length < most && text[length]) length++;
  return length;
}

size_t strlen(const char *text) { return strnlen(text, -1); }

int strncmp(const char *a, const char *b, size_t most) {
  for (; most && *a && *a == *b; most--) a++, b++;
  return most ? *(Bytes)a - *(Bytes)b : 0;
}

int strcmp(const char *a, const char *b) { return strncmp(a, b, -1); }

int memcmp(const void *a, const void *b, size_t size) {
  for (size_t at = 0; at < size; at++)
    if (((Bytes)a)[at] != ((Bytes)b)[at]) return ((Bytes)a)[at] - ((Bytes)b)[at];
  return 0;
}

int bcmp(const void *a, const void *b, size_t size) { return memcmp(a, b, size); }

void *memchr(const void *bytes, int wanted, size_t size) {
  for (Bytes at = bytes; size--; at++)
    if (*at == (unsigned char)wanted) return (void *)at;
  return NULL;
}

char *strchr(const char *text, int wanted) {
  for (; *text != (char)wanted; text++)
    if (!*text) return NULL;
  return (char *)text;
}

char *strrchr(const char *text, int wanted) {
  const char *last = NULL;
  do
    if (*text == (char)wanted) last = text;
  while (*text++);
  return (char *)last;
}

void *memmove(void *target, const void *source, size_t size) {
  char *to = target;
  const char *from = source;
  Block block;
  if ((size_t)(to - from) >= size) {
    for (; size >= sizeof block; size -= sizeof block, to += sizeof block, from += sizeof block)
      block = *(Block *)from, *(Block *)to = block;
    while (size--) *to++ = *from++;
  } else {
    while (size >= sizeof block) size -= sizeof block, block = *(Block *)(from + size), *(Block *)(to + size) = block;
    while (size--) to[size] = from[size];
  }
  return target;
}

void *memcpy(void *target, const void *source, size_t size) { return memmove(target, source, size); }
char *strcpy(char *target, const char *source) { return memmove(target, source, strlen(source) + 1); }

void *memset(void *target, int value, size_t size) {
  char *to = target;
  Block block;
  for (size_t at = 0; at < sizeof block; at++) block.bytes[at] = value;
  for (; size >= sizeof block; size -= sizeof block, to += sizeof block) *(Block *)to = block;
  while (size--) *to++ = value;
  return target;
}
