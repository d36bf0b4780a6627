/* How the unwinder asks the languages that a process has loaded. */
#ifndef PTAP_RUNTIME_STACKS_LANGUAGES_H
#define PTAP_RUNTIME_STACKS_LANGUAGES_H

#include "runtime/stacks/language.h"

struct ptap_languages {
    unsigned count;
    const struct ptap_language *operations[PTAP_LANGUAGES];
    struct ptap_language_walk walks[PTAP_LANGUAGES];
};

/* Finds those that can take part in a walk. False if there is none. */
bool ptap_languages_begin(struct ptap_languages *languages, struct ptap_walk *native,
                          struct ptap_stack *stack);

/* The answer of the first that does not pass. */
static inline enum ptap_language_step ptap_languages_step(struct ptap_languages *languages)
{
    enum ptap_language_step step = PTAP_LANGUAGE_PASSED;
    for (unsigned index = 0; index < languages->count && step == PTAP_LANGUAGE_PASSED; index++) {
        struct ptap_language_walk *walk = &languages->walks[index];
        if (walk->stack->count < walk->stack->capacity)
            step = languages->operations[index]->step(walk);
    }
    return step;
}

/* For a stack that has broken. */
void ptap_languages_salvage(struct ptap_languages *languages);

#endif
