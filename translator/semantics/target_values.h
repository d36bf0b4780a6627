/* What pass 2 asks of translator/values/, which defines these functions.

   For each probe whose body, or a function that it calls, has a target value, pass 2 calls
   values_partition() and makes a handler for each group of sites. It then walks each handler's
   live code: it folds @defined and drops the branches that this rules out, and hands every other
   target value to values_read() or values_write(), innermost first, except that the operand of
   @entry is handed over untouched. A function that depends on the probe ($x, @entry, or @var or
   @cast with no module) is copied for each handler that calls it; in any other, `handler` is NULL.

   What comes back is script: it is bound, optimised and typed as the user's own, and is searched
   for target values again. translator/semantics/services.h can parse it from text. A `detail` set
   on it follows the value through variables, `?:`, arguments and returns, and is in
   `operand->detail` when a NODE_DEREFERENCE is handed over (or is NULL there, if none arrived).

   To fail, return NULL with `*problem` set. It is reported only if the code is live; under
   --skip-badvars pass 2 puts 0 there instead. Pass 2 itself checks that writes have -g. */
#ifndef PTAP_TRANSLATOR_SEMANTICS_TARGET_VALUES_H
#define PTAP_TRANSLATOR_SEMANTICS_TARGET_VALUES_H

#include "translator/semantics/services.h"

/* Sets each site's `group`, which starts as 0, to a number below the count of sites. Sites of one
   group share a handler. `uses` is every target value that the handler can reach, those under
   @defined and @entry too; the nodes must not be changed. */
void values_partition(struct translation *translation, const site_list *sites,
                      const node_list *uses);

/* In its place, for a handler that has only a model site: adds a model for each way in which the
   values under @defined, which are `tested`, are taken to turn out. */
void values_vary_model(struct translation *translation, struct handler *handler,
                       const node_list *tested);

/* Whether values_read() would succeed; it adds nothing to the program. */
bool values_defined(struct translation *translation, struct handler *handler, struct node *node);

struct node *values_read(struct translation *translation, struct handler *handler,
                         struct node *node, struct diagnostic **problem);
/* An expression that stores `value` and yields it. `$x += v` and `$x++` arrive as plain stores. */
struct node *values_write(struct translation *translation, struct handler *handler,
                          struct node *node, struct node *value, struct diagnostic **problem);

/* Whether two details name one type. A variable that is given two types has none. */
bool values_same_detail(const struct type_detail *first, const struct type_detail *second);

/* For -L: adds " $name:type" for each variable at the site. */
void values_list(struct translation *translation, const struct site *site, struct text *text);

#endif
