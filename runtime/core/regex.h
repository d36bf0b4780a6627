/* Regular expressions at run time: what translator/regex/ compiles, and the last match. */
#ifndef PTAP_RUNTIME_CORE_REGEX_H
#define PTAP_RUNTIME_CORE_REGEX_H

#include "runtime/core/context.h"

/* ngroups(): the groups of the handler's last match, counting the whole as one. Each of these
   raises an error if nothing has matched. */
int64_t ptap_regex_group_count(struct ptap_context *context);
/* matched() */
void ptap_regex_group(struct ptap_context *context, int64_t number, char *place);

#endif
