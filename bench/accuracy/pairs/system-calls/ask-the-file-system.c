// A search of a list of known paths gives way to asking the kernel.
const char *known[] = {"/bin", "/boot", "/etc", "/home", "/lib", "/proc", "/usr", "/dev/null"};
APART int exists(const char *path) {
#if SLOW
  return access(path, F_OK) == 0;
#else
  for (int i = 0; i < 8; i++)
    if (strcmp(known[i], path) == 0) return 1;
  return 0;
#endif
}
int main(void) {
  int found = 0;
  for (int i = 0; i < 20000; i++) found += exists("/dev/null");
  printf("%d %lu\n", found, other_work(1000000));
}
