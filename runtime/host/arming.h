/* The side of the arming protocol (abi/module.h) that chooses which probes are to be in place. The
   ptrace supervisor and the kernel's arming thread both follow it: choose, place or remove the
   sites, and then publish. Only one thread may do so at a time. */
#ifndef PTAP_RUNTIME_HOST_ARMING_H
#define PTAP_RUNTIME_HOST_ARMING_H

#include "abi/watchpoints.h"

struct ptap_arming {
    const struct ptap_probe *probes;
    struct ptap_probe_state *states; /* shared with the handlers */
    bool *armed;                     /* the choice, which no handler can change */
    uint64_t *addresses;             /* likewise, for movable watchpoints */
    uint32_t count;                  /* of each */
};

static inline bool ptap_arming_is_wanted(const struct ptap_probe_state *state)
{
    return __atomic_load_n(&state->enabled, __ATOMIC_SEQ_CST) ||
           __atomic_load_n(&state->wanted, __ATOMIC_SEQ_CST);
}

/* The first choice, once the begin probes have run. */
static inline void ptap_arming_choose_first(struct ptap_arming arming)
{
    for (uint32_t probe = 0; probe < arming.count; probe++) {
        struct ptap_probe_state *state = &arming.states[probe];
        __atomic_store_n(&state->wanted, 0, __ATOMIC_SEQ_CST);
        arming.armed[probe] = !arming.probes[probe].conditional || ptap_arming_is_wanted(state);
        arming.addresses[probe] = __atomic_load_n(&state->address, __ATOMIC_SEQ_CST);
    }
}

/* Adds the probes whose conditions have become true, and follows those that have moved. Returns
   whether there are any. */
static inline bool ptap_arming_choose_wanted(struct ptap_arming arming)
{
    bool changed = false;
    for (uint32_t probe = 0; probe < arming.count; probe++) {
        if (!arming.armed[probe] && ptap_arming_is_wanted(&arming.states[probe]))
            changed = arming.armed[probe] = true;
        uint64_t address = __atomic_load_n(&arming.states[probe].address, __ATOMIC_SEQ_CST);
        changed |= address != arming.addresses[probe];
        arming.addresses[probe] = address;
    }
    return changed;
}

/* Drops the probes whose conditions have been false since the last call, and publishes that at
   once. Returns whether there are any. */
static inline bool ptap_arming_choose_retired(struct ptap_arming arming)
{
    bool changed = false;
    for (uint32_t probe = 0; probe < arming.count; probe++) {
        struct ptap_probe_state *state = &arming.states[probe];
        if (!arming.probes[probe].conditional || !arming.armed[probe] ||
            __atomic_exchange_n(&state->wanted, __atomic_load_n(&state->enabled, __ATOMIC_SEQ_CST),
                                __ATOMIC_SEQ_CST))
            continue;
        /* A handler that enables the probe now either sees this store, or is seen below. */
        __atomic_store_n(&state->disarmed, 1, __ATOMIC_SEQ_CST);
        arming.armed[probe] = ptap_arming_is_wanted(state);
        __atomic_store_n(&state->disarmed, !arming.armed[probe], __ATOMIC_SEQ_CST);
        changed |= !arming.armed[probe];
    }
    return changed;
}

/* Debug registers are too few to be kept for a probe that is off, when another needs them. */
static inline void ptap_arming_spare_registers(struct ptap_arming arming,
                                               const struct ptap_site *sites, uint32_t site_count)
{
    uint64_t spans = 0;
    for (const struct ptap_site *site = sites; site < sites + site_count; site++) {
        if (site->kind != PTAP_SITE_DATA || !arming.armed[site->probe])
            continue;
        uint64_t address = ptap_watchpoint_address(site, 0, arming.addresses[site->probe]);
        for (unsigned done = 0; done < site->parameter; spans++)
            done += ptap_span_length(address + done, site->parameter - done);
    }
    for (int round = 0; spans > PTAP_DEBUG_REGISTERS && round < 2; round++)
        ptap_arming_choose_retired(arming);
}

/* Tells the handlers what is armed. Call it once the sites of added probes are in place. */
static inline void ptap_arming_publish(struct ptap_arming arming)
{
    for (uint32_t probe = 0; probe < arming.count; probe++)
        __atomic_store_n(&arming.states[probe].disarmed, !arming.armed[probe], __ATOMIC_SEQ_CST);
}

#endif
