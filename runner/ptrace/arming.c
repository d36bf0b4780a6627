/* A probe is armed while its sites are patched in. That follows its condition: at once when the
   condition comes true, and at leisure when it turns false. */
#include "runner/ptrace/arming.h"

#include "runner/ptrace/attend.h"

void arming_start(struct supervisor *supervisor)
{
    const struct module *module = supervisor->run.module;
    for (uint32_t probe = 0; probe < module->about.probe_count; probe++) {
        struct ptap_probe_state *state = &supervisor->run.commons->probe_states[probe];
        supervisor->armed[probe] = !module->probes[probe].conditional || SHARED_GET(state->enabled);
        SHARED_SET(state->disarmed, !supervisor->armed[probe]);
    }
}

void arming_retire(struct supervisor *supervisor)
{
    const struct module *module = supervisor->run.module;
    bool changed = false;
    for (uint32_t probe = 0; probe < module->about.probe_count; probe++) {
        struct ptap_probe_state *state = &supervisor->run.commons->probe_states[probe];
        if (!module->probes[probe].conditional || !supervisor->armed[probe])
            continue;
        if (__atomic_exchange_n(&state->wanted, SHARED_GET(state->enabled), __ATOMIC_SEQ_CST))
            continue;
        SHARED_SET(state->disarmed, 1);
        supervisor->armed[probe] = SHARED_GET(state->enabled) || SHARED_GET(state->wanted);
        SHARED_SET(state->disarmed, !supervisor->armed[probe]);
        changed |= !supervisor->armed[probe];
    }
    if (changed)
        rearm_spaces(supervisor);
}

void arming_serve(struct supervisor *supervisor)
{
    const struct module *module = supervisor->run.module;
    struct ptap_probe_state *states = supervisor->run.commons->probe_states;
    bool changed = false;
    SHARED_SET(supervisor->run.commons->host->arm_wanted, 0);
    for (uint32_t probe = 0; probe < module->about.probe_count; probe++)
        if (!supervisor->armed[probe] &&
            (SHARED_GET(states[probe].enabled) || SHARED_GET(states[probe].wanted)))
            changed = supervisor->armed[probe] = true;
    if (!changed)
        return;
    /* Calls have been entered unseen, so it can no longer be told which frames are old. */
    VECTOR_EACH (thread, &supervisor->threads)
        shared_thread(supervisor, *thread)->old_frames_end = 0;
    rearm_spaces(supervisor);
    for (uint32_t probe = 0; probe < module->about.probe_count; probe++)
        SHARED_SET(states[probe].disarmed, !supervisor->armed[probe]);
    __atomic_fetch_add(&supervisor->run.commons->host->timer_bell, 1, __ATOMIC_SEQ_CST);
    commons_wake(&supervisor->run.commons->host->timer_bell);
}
