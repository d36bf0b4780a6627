/* Fitting a site that is bound at run time to one of its pattern's handlers, by their clauses. */
#ifndef PTAP_TRANSLATOR_VALUES_VARIANTS_H
#define PTAP_TRANSLATOR_VALUES_VARIANTS_H

#include "support/failure.h"
#include "translator/semantics/services.h"

/* How one value is fetched at one site. `code` is an offset in the pool once the variants have been
   finished. */
struct fetch {
    const struct variant_clause *clause;
    uint32_t code, start;
};

typedef VECTOR(struct fetch) fetch_list;

struct variant_choice {
    uint32_t model, first_fetch; /* the fetches follow by slot */
};

struct variant_match {
    struct variant_choice own, entry;
    struct site *entry_site; /* or NULL if the handler has no entry half */
};

/* Reads the clauses of a request. NULL if they are damaged. */
struct variants *variants_read(struct translation *translation, const char *clauses);
/* Adds the site's fetches. False, with the cause, if no handler fits it. */
bool variants_match(struct variants *variants, const struct site *site, fetch_list *fetches,
                    struct variant_match *match, struct failure *failure);
/* Adds all the code to the pool, and releases it. */
void variants_finish(struct variants *variants, fetch_list *fetches, struct text *pool);

#endif
