/* Adding the sites of a binding to a module. They follow those that it was built with: in the
   supervisor's copy of its tables, in the front end's, and in the commons. */
#ifndef PTAP_RUNNER_BINDING_LATE_SITES_H
#define PTAP_RUNNER_BINDING_LATE_SITES_H

#include "runner/session/run.h"
#include "translator/binding.h"

/* A binding whose sites are being added. */
struct late_sites {
    uint32_t pattern;
    const struct binding *binding; /* lasts as long as the module */
    const char *pool;              /* in the commons, as is the next */
    const struct ptap_fetch *fetches;
    uint32_t first_range;
};

/* In the supervisor: copies what the sites refer to. False if the commons has no room. */
bool late_sites_prepare(struct run *run, uint32_t pattern, const struct binding *binding,
                        struct late_sites *sites);
/* Adds the binding's visible sites, or its internal ones, and tells the front end of the former.
   They are the last of the module's sites, and their number is returned. */
uint32_t late_sites_add(struct run *run, const struct late_sites *sites, bool is_internal);

/* In the front end, for a MESSAGE_SITES. Other threads may be reading the earlier sites. */
void late_sites_learn(struct module *module, const struct message *message);

#endif
