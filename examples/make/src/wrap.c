#include "wrap.h"

size_t wrap(char *text, size_t width) {
    size_t lines = 1;
    char *start = text, *blank = NULL;
    for (char *at = text; *at; at++) {
        if (*at == ' ')
            blank = at;
        if (blank && (size_t)(at - start) >= width) {
            *blank = '\n';
            start = blank + 1;
            blank = NULL;
            lines++;
        }
    }
    return lines;
}
