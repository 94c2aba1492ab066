#include <stdio.h>
#include <stdlib.h>

#include "wrap.h"

static char text[200000];

int main(int argc, char **argv) {
    const char sentence[] = "a benchmark does a fixed amount of work ";
    for (size_t i = 0; i < sizeof text - 1; i++)
        text[i] = sentence[i % (sizeof sentence - 1)];
    printf("%zu lines\n", wrap(text, argc > 1 ? strtoul(argv[1], NULL, 10) : 80));
    return 0;
}
