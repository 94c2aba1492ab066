// memchr becomes a loop over bytes.
char text[20000];
APART const char *line_end(const char *at, const char *end) {
#if SLOW
  while (at < end && *at != '\n') at++;
  return at;
#else
  return memchr(at, '\n', end - at);
#endif
}
int main(void) {
  long lines = 0;
  for (int i = 0; i < sizeof text; i++) text[i] = i % 200 == 199 ? '\n' : 'a';
  for (int round = 0; round < 350; round++)
    for (const char *at = text, *end = text + sizeof text; at < end; at = line_end(at, end) + 1) lines++;
  printf("%ld\n", lines);
}
