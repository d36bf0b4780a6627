/* What runtime/user/tracing.c asks of the tally of its thread. */
#ifndef PTAP_RUNTIME_USER_TALLY_H
#define PTAP_RUNTIME_USER_TALLY_H

#include "runtime/user/internal.h"

static inline bool ptap_trace_site_is_on(const struct ptap_thread *thread,
                                         const struct ptap_site *site)
{
    return LOAD(&ptap_module.probe_states[site->probe].enabled) &&
           (thread->chosen || !(site->flags & PTAP_SITE_CHOSEN));
}

/* A bit for each of the process's itrace and btrace sites that is on. Only a module that is not
   tallied can have more sites than bits. */
static inline uint64_t ptap_trace_sites_on(const struct ptap_thread *thread)
{
    const struct ptap_site *const *sites = thread->process->trace_sites;
    uint64_t on = 0;
    for (unsigned index = 0; sites && sites[index]; index++)
        on |= (uint64_t)ptap_trace_site_is_on(thread, sites[index]) << index % PTAP_MOST_TALLIED;
    return LOAD(&ptap_status.phase) == PTAP_PHASE_RUNNING ? on : 0;
}

/* Counts an exit that the code cache has not. If `next` has an `entry`, the branch to it is counted
   too, and from now on the code cache can do all this by itself. */
HIDDEN void ptap_tally_count(struct ptap_context *context, const struct ptap_exit *exit,
                             uint64_t target, const struct ptap_block *next);
/* Leads a link to the block that has replaced the one that it led to. */
HIDDEN void ptap_tally_relink(struct ptap_context *context, struct ptap_link *link,
                              const struct ptap_block *next);
/* Readies the tally for a block of that generation. If it is NULL, the block must not be run. */
HIDDEN struct ptap_tally *ptap_tally_open(struct ptap_context *context, uint64_t sites_on,
                                          uint32_t generation,
                                          const struct ptap_code_cache *code_cache);

#endif
