/* A probe is armed while its sites are patched in. That follows its condition: at once when the
   condition comes true, and at leisure when it turns false. */
#include "runner/ptrace/arming.h"

#include "runner/ptrace/attend.h"
#include "runtime/host/arming.h"

static struct ptap_arming arming_of(const struct supervisor *supervisor)
{
    const struct module *module = supervisor->run.module;
    return (struct ptap_arming){module->probes, supervisor->run.commons->probe_states,
                                supervisor->armed, module->about.probe_count};
}

void arming_start(struct supervisor *supervisor)
{
    ptap_arming_choose_first(arming_of(supervisor));
    ptap_arming_publish(arming_of(supervisor));
}

void arming_retire(struct supervisor *supervisor)
{
    if (ptap_arming_choose_retired(arming_of(supervisor)))
        rearm_spaces(supervisor);
}

void arming_serve(struct supervisor *supervisor)
{
    SHARED_SET(supervisor->run.commons->host->arm_wanted, 0);
    if (!ptap_arming_choose_wanted(arming_of(supervisor)))
        return;
    /* Calls have been entered unseen, so it can no longer be told which frames are old. */
    VECTOR_EACH (thread, &supervisor->threads)
        shared_thread(supervisor, *thread)->old_frames_end = 0;
    rearm_spaces(supervisor);
    ptap_arming_publish(arming_of(supervisor));
    __atomic_fetch_add(&supervisor->run.commons->host->timer_bell, 1, __ATOMIC_SEQ_CST);
    commons_wake(&supervisor->run.commons->host->timer_bell);
}
