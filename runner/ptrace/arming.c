/* A probe is armed while its sites are patched in. That follows its condition: at once when the
   condition comes true, and at leisure when it turns false. */
#include "runner/ptrace/arming.h"

#include "runner/ptrace/attend.h"
#include "runtime/host/arming.h"

static struct ptap_arming arming_of(const struct tenant *tenant)
{
    const struct module *module = tenant->run.module;
    return (struct ptap_arming){module->probes, tenant->run.commons->probe_states, tenant->armed,
                                tenant->addresses, module->about.probe_count};
}

void arming_start(struct tenant *tenant)
{
    ptap_arming_choose_first(arming_of(tenant));
    ptap_arming_publish(arming_of(tenant));
}

void arming_retire(struct tenant *tenant)
{
    if (ptap_arming_choose_retired(arming_of(tenant)))
        rearm_spaces(tenant);
}

void arming_serve(struct tenant *tenant)
{
    SHARED_SET(tenant->run.commons->host->arm_wanted, 0);
    if (!ptap_arming_choose_wanted(arming_of(tenant)))
        return;
    ptap_arming_spare_registers(arming_of(tenant), tenant->run.module->sites,
                                tenant->run.module->site_total);
    /* Calls have been entered unseen, so it can no longer be told which frames are old. */
    VECTOR_EACH (thread, &tenant->supervisor->threads)
        tenant_thread(tenant, *thread)->old_frames_end = 0;
    rearm_spaces(tenant);
    ptap_arming_publish(arming_of(tenant));
    commons_rouse_timers(tenant->run.commons);
}
