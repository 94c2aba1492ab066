#pragma once
#include <stddef.h>

/* Turns blanks into newlines so that lines fit the width, and returns the number of lines. */
size_t wrap(char *text, size_t width);
