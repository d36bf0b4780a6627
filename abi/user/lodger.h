/* Several runs on one process. Stubs call the trampoline of only one module, the landlord's, which
   passes the hooks of each other run on to the module of that lodger. */
#ifndef PTAP_ABI_USER_LODGER_H
#define PTAP_ABI_USER_LODGER_H

#include "abi/user/callout.h"

/* A run's number is below this, and the landlord's is 0. Its tag is its number plus a multiple of
   this, which tells it from the lodgers that had that number before. */
#define PTAP_MOST_TENANTS 8

typedef void ptap_action_runner(struct ptap_context *context, const struct ptap_callout *callout,
                                const struct ptap_action *action);

/* What the landlord's module knows of a lodger. A thread has the same slot in every module. */
struct ptap_lodger {
    ptap_action_runner *run;
    uint8_t *threads; /* the first context, and the distance between two */
    uint64_t thread_stride;
    uint32_t tag;
};

#endif
