/* The values of a probe on a system call. */
#ifndef PTAP_TRANSLATOR_VALUES_SYSTEM_CALLS_H
#define PTAP_TRANSLATOR_VALUES_SYSTEM_CALLS_H

#include "translator/probes/system_calls.h"
#include "translator/values/values.h"

bool site_is_system_call(const struct site *site);
/* As resolve(), for a NODE_TARGET at such a site. */
bool system_call_resolve(const struct site *site, const struct node *node,
                         struct resolved *resolved);
/* The name of an argument, without its dollar; NULL after the last. */
const char *system_call_argument(struct arena *arena, const struct site *site, unsigned index);
/* For -L. */
void system_call_list(const struct site *site, struct arena *arena, struct text *text);

/* The name of the provided variable that the node stands for, or NULL. */
const char *provided_name(const struct node *node);
/* Sites can share a handler if this has the same type and code at all of them. */
struct call_variable provided_at(const struct site *site, const struct node *node);
struct node *provided_read(struct values *values, const struct site *site, const struct node *node);

#endif
