/* The supervisor's side of live control (runner/front/control/): sites that the user has switched
   off, and requests for the module, which the helper answers. */
#include "runner/ptrace/switches.h"

#include "runner/ptrace/attend.h"
#include "runner/ptrace/events/asking.h"
#include "runner/ptrace/requests.h"
#include "runner/session/switches.h"
#include "support/clock.h"

static void switch_sites(struct tenant *tenant, struct message *request)
{
    text_release(&tenant->switches);
    tenant->switches = request->body;
    request->body = (struct text){0};
    /* As when a condition comes true: calls have been entered unseen. */
    VECTOR_EACH (thread, &tenant->supervisor->threads)
        tenant_thread(tenant, *thread)->old_frames_end = 0;
    uint64_t start = clock_nanoseconds(), pauses = tenant->supervisor->pauses;
    rearm_spaces(tenant);
    say_note(&tenant->run, "sites switched in %llu us; pauses: %llu",
             (unsigned long long)(clock_nanoseconds() - start) / 1000,
             (unsigned long long)(tenant->supervisor->pauses - pauses));
    channel_tell(request->descriptor, MESSAGE_DONE, 0);
}

/* A global that was set may have made a condition true, and so may an earlier procfs probe. */
static void ask_module(struct tenant *tenant, const struct message *request)
{
    bool is_for_procfs = message_is_for_procfs(request);
    if (!is_for_procfs)
        helper_ask_for(tenant, request);
    requests_serve(tenant->supervisor);
    if (is_for_procfs)
        helper_order(tenant, request);
}

void switches_serve(struct tenant *tenant)
{
    while (tenant->controls.count) {
        struct message request = tenant->controls.items[--tenant->controls.count];
        if (is_running(&tenant->run) && request.kind == MESSAGE_SWITCH)
            switch_sites(tenant, &request);
        else if (is_running(&tenant->run))
            ask_module(tenant, &request);
        message_release(&request);
    }
}
