/* Compiles POSIX extended regular expressions, for `=~` and `!~`. As in SystemTap, they match
   bytes, a backslash only makes the next one literal, and (?:...) is a group that is not kept. */
#ifndef PTAP_TRANSLATOR_REGEX_REGEX_H
#define PTAP_TRANSLATOR_REGEX_REGEX_H

#include "runtime/regex/program.h"
#include "support/arena.h"
#include "support/failure.h"

struct regex {
    struct ptap_regex program;
    size_t set_count, state_count;
};

/* Whether the pattern, the value of the script's string, compiles; if not, why. `work` gets
   the number of steps that were made. */
bool regex_check(const char *pattern, size_t *work, struct failure *failure);
/* Makes the steps, or returns NULL. */
struct regex *regex_compile(struct arena *arena, const char *pattern, struct failure *failure);
/* Adds the automaton, unless it would be too large. */
void regex_add_automaton(struct arena *arena, struct regex *regex);

#endif
