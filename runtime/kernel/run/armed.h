/* Which probes are armed, and how any thread asks the arming thread (probes/arming.c) for more. */
#ifndef PTAP_RUNTIME_KERNEL_RUN_ARMED_H
#define PTAP_RUNTIME_KERNEL_RUN_ARMED_H

#include "runtime/kernel/run/run.h"

struct ptap_armed {
    bool *probes;        /* by probe */
    uint64_t *addresses; /* likewise, for movable watchpoints */
    atomic_t asked;      /* counts the requests */
    int served;          /* the last request that has been served */
    unsigned changes;    /* counts the changes to what is in place */
    int has_timed_out;   /* see ptap_note_timeout() */
};

extern struct ptap_armed ptap_armed;

static inline bool ptap_is_armed(const struct ptap_site *site)
{
    return READ_ONCE(ptap_armed.probes[site->probe]) && !ptap_is_switched_off(site);
}

/* A thread has gone on without what it was waiting for. The arming thread warns of that. */
static inline void ptap_note_timeout(void)
{
    WRITE_ONCE(ptap_armed.has_timed_out, true);
}

/* Sleeps until what has been added or enabled is in place. False if that took too long. */
bool ptap_arming_await(void);

#endif
