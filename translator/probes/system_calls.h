/* What the sites of syscall.NAME and syscall_any know of their calls. */
#ifndef PTAP_TRANSLATOR_PROBES_SYSTEM_CALLS_H
#define PTAP_TRANSLATOR_PROBES_SYSTEM_CALLS_H

#include "runtime/system_calls/table.h"
#include "translator/core/program.h"

struct call_variable {
    const char *name;
    enum type type;
    const char *code; /* embedded C that sets STAP_RETVALUE */
    bool is_argument; /* it belongs to this call, and not to every one */
};

/* The payload of such a site. */
struct call_site {
    const struct ptap_system_call *call; /* NULL for syscall_any */
    unsigned argument_count;
    const char *arguments[PTAP_ARGUMENTS_MOST]; /* the kernel's names for them */
    VECTOR(struct call_variable) variables;
};

struct call_site *call_site_new(struct arena *arena, const struct ptap_system_call *call,
                                bool has_returned);
/* NULL for any other site, and for that of process.syscall. */
const struct call_site *call_site_of(const struct site *site);
const struct call_variable *call_site_variable(const struct call_site *site, const char *name);

/* For each number up to ptap_system_call_count, whether a list such as "read,open*" has Linux's
   name for it. NULL if a part of the list matches no call. */
const bool *system_calls_choose(const char *list, struct arena *arena, struct failure *failure);

#endif
