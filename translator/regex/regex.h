/* Compiles POSIX extended regular expressions, for `=~` and `!~`. */
#ifndef PTAP_TRANSLATOR_REGEX_REGEX_H
#define PTAP_TRANSLATOR_REGEX_REGEX_H

#include "support/failure.h"

/* Whether the pattern, the value of the script's string, compiles; if not, why. */
bool regex_check(const char *pattern, struct failure *failure);

#endif
