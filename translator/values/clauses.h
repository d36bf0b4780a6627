/* A handler is compiled once, but may run at sites that are bound later, in files that pass 2 has
   not seen. Its *clauses* say what it has taken for granted of a site's values, and which values it
   fetches. A clause is one line of its pattern's request:

       site MODEL ARGUMENTS   the next clauses are those of that model, which can show so many
                              arguments of a trace site
       entry MODEL            likewise for the entry half of the last `site`
       defined 0|1 VALUE      @defined was folded to that
       saved 0 VALUE          the value was taken at the entry, so it must not be a result
       constant N VALUE       the value was replaced by that number
       read SLOT VALUE        and `write`; `skip` reads 0 if the value is missing

   A VALUE is an expression, with `x` for each part that the script computes. If tabs part several,
   each later one is a cast of `x` that stands for a `->` on the type of the one before.

   A probe with no site at all has a *model site* for each handler instead. Every value can be read
   there, and the models differ in what @defined says. */
#ifndef PTAP_TRANSLATOR_VALUES_CLAUSES_H
#define PTAP_TRANSLATOR_VALUES_CLAUSES_H

#include "translator/values/values.h"

bool handler_is_model(const struct handler *handler);

/* The node as a VALUE, if a site that is bound later would have its own; otherwise NULL. */
const char *clause_value(struct values *values, const struct handler *handler,
                         const struct node *node);
/* With a `function`, the clause counts only if the program goes on to use that. */
void clause_add(struct values *values, struct handler *handler, const char *word, int64_t number,
                const char *value, const char *function);

/* Notes that the VALUE gives a pointer of this type, and returns the type. At a model site `detail`
   is NULL, and a type is made up. */
const struct type_detail *clause_note_detail(struct values *values, const struct handler *handler,
                                             const char *value, const struct type_detail *detail);
/* Notes that the node has been resolved once and for all, and so ties the module to that file. */
void clause_note_fixed(struct values *values, const struct node *node,
                       const struct resolved *resolved);
/* What @defined says at the handler's model site. */
bool model_defines(struct values *values, const struct handler *handler, const struct node *node);

#endif
