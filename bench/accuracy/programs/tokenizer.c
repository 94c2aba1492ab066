/* Tokenizes generated source code. strcmp on a stack buffer makes it feel where the stack and strings lie. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINES = 7000, KEYWORDS = 12, NAME = KEYWORDS, NUMBER, SYMBOL, KINDS };
const char *keywords[KEYWORDS] = {"if",     "else", "while", "for",   "return", "break",
                                  "struct", "int",  "char",  "const", "static", "void"};
const char *templates[] = {"if (count_%u > 10) return total;", "static const int limit = %u;",
                           "while (node_%u) node = next(node);", "else buffer[index] = value + %u;"};
unsigned long counts[KINDS];

int classify(const char *word) {
  for (int i = 0; i < KEYWORDS; i++)
    if (strcmp(word, keywords[i]) == 0) return i;
  return isdigit(word[0]) ? NUMBER : NAME;
}

const char *read_word(const char *at, char *word, size_t room) {
  size_t length = 0;
  while ((isalnum(*at) || *at == '_') && length + 1 < room) word[length++] = *at++;
  word[length] = 0;
  return at;
}

void scan_line(const char *at) {
  char word[32];
  while (*at) {
    if (isalnum(*at)) {
      at = read_word(at, word, sizeof word);
      counts[classify(word)]++;
    } else if (!isspace(*at++)) {
      counts[SYMBOL]++;
    }
  }
}

void run(void) {
  char line[80];
  for (unsigned i = 0; i < LINES; i++) {
    snprintf(line, sizeof line, templates[i % 4], i * 7919 % 1000);
    scan_line(line);
  }
}

int main(void) {
  run();
  for (int kind = 0; kind < KINDS; kind++) printf("%lu\n", counts[kind]);
}
