/* Regular expressions at run time: what translator/regex/ compiles, and the last match. */
#ifndef PTAP_RUNTIME_REGEX_REGEX_H
#define PTAP_RUNTIME_REGEX_REGEX_H

#include "runtime/core/context.h"
#include "runtime/regex/program.h"

bool ptap_regex_test(struct ptap_context *context, const struct ptap_regex *regex,
                     const char *subject);
/* The same, and keeps what the two below need. It is used if embedded C names either. */
bool ptap_regex_match(struct ptap_context *context, const struct ptap_regex *regex,
                      const char *subject);

/* ngroups(): the groups of the thread's last match, counting the whole as one. Each of these
   raises an error if that failed. */
int64_t ptap_regex_group_count(struct ptap_context *context);
/* matched() */
void ptap_regex_group(struct ptap_context *context, int64_t number, char *destination);

#endif
