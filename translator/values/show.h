/* Code (runtime/values/code.h) that shows values as strings: $x$, $x$$ and $$vars. */
#ifndef PTAP_TRANSLATOR_VALUES_SHOW_H
#define PTAP_TRANSLATOR_VALUES_SHOW_H

#include "translator/values/encode.h"
#include "translator/values/values.h"

/* The code of one fetcher. What shows a struct at an address is there once, for all its sites. */
struct showing {
    struct text whole;
    struct table runs;  /* their offsets plus one, by their code */
    struct table types; /* likewise, by the type that they show */
};

void showing_release(struct showing *showing);

/* Returns the offset of the run that shows a resolved value. */
uint32_t show_resolved(struct showing *showing, const struct site *site, const struct node *node,
                       struct resolved *resolved, struct demands *demands);

#endif
