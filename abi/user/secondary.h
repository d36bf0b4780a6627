/* Several runs on one process. Stubs call the trampoline of only one module, the primary's, which
   passes the hooks of each other run on to the module of that secondary. */
#ifndef PTAP_ABI_USER_SECONDARY_H
#define PTAP_ABI_USER_SECONDARY_H

#include "abi/user/callout.h"

/* A run's number is below this, and the primary's is 0. Its tag is its number plus a multiple of
   this, which tells it from the secondaries that had that number before. */
#define PTAP_MOST_TENANTS 8

typedef void ptap_action_runner(struct ptap_context *context, const struct ptap_callout *callout,
                                const struct ptap_action *action);

/* What the primary's module knows of a secondary. A thread has the same slot in every module. */
struct ptap_secondary {
    ptap_action_runner *run;
    uint8_t *threads; /* the first context, and the distance between two */
    uint64_t thread_stride;
    uint32_t tag;
};

#endif
