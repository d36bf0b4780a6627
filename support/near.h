/* The names that are nearest to a misspelt one:

       struct near_names near = {.wanted = name};
       for (...)
           near_offer(&near, candidate);
       if (near.count)
           near_describe(&near, &message); */
#ifndef PTAP_SUPPORT_NEAR_H
#define PTAP_SUPPORT_NEAR_H

#include "support/failure.h"
#include "support/text.h"

#define NEAR_MOST 5

struct near_names {
    const char *wanted;
    size_t count;
    const char *names[NEAR_MOST]; /* the nearest first; not copied */
    unsigned distances[NEAR_MOST];
};

/* Keeps the name if it is near enough, and among the nearest so far. Repeats are dropped. */
void near_offer(struct near_names *near, const char *name);
/* Adds "'a'", "'a' or 'b'" or "'a', 'b' or 'c'". */
void near_describe(const struct near_names *near, struct text *text);
/* Fails with "WHAT 'wanted'; did you mean 'a'?". */
bool near_fail(const struct near_names *near, const char *what, struct failure *failure);

#endif
