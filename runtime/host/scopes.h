/* Which processes the scopes of a module take in. Both hosts and the runner decide it here. */
#ifndef PTAP_RUNTIME_HOST_SCOPES_H
#define PTAP_RUNTIME_HOST_SCOPES_H

#include "abi/module.h"

/* Whether a site of that scope, or of PTAP_NONE, fires in a process that runs the module's object
   `executable`, or PTAP_NONE. */
static inline bool ptap_scope_admits(const struct ptap_scope *scopes, uint32_t scope, int64_t pid,
                                     uint32_t executable)
{
    if (scope == PTAP_NONE)
        return true;
    const struct ptap_scope *wanted = &scopes[scope];
    return (!wanted->pid || wanted->pid == pid) &&
           (wanted->executable == PTAP_NONE || wanted->executable == executable);
}

/* Whether a scope names that process by its number. */
static inline bool ptap_scopes_name(const struct ptap_scope *scopes, uint32_t count, int64_t pid)
{
    for (uint32_t scope = 0; scope < count; scope++)
        if (scopes[scope].pid && scopes[scope].pid == pid)
            return true;
    return false;
}

/* How many scopes name a process by its number. Each of the others is open to any process. */
static inline uint32_t ptap_scopes_count_named(const struct ptap_scope *scopes, uint32_t count)
{
    uint32_t named = 0;
    for (uint32_t scope = 0; scope < count; scope++)
        named += scopes[scope].pid != 0;
    return named;
}

#endif
