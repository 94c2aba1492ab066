// A list's nodes are linked in a scattered order.
enum { NODES = 1 << 14 };
struct node {
  struct node *next;
  char payload[56];
} nodes[NODES];
int main(void) {
  for (unsigned i = 0; i < NODES; i++) {
#if SLOW
    nodes[i].next = &nodes[(i * 1664525 + 1013904223) % NODES];
#else
    nodes[i].next = &nodes[(i + 1) % NODES];
#endif
  }
  struct node *at = nodes;
  for (int step = 0; step < 96 * NODES; step++) at = at->next;
  printf("%td\n", at - nodes);
}
