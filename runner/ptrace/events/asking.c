/* The threads' events go on being handled during the wait, since the helper may depend on them. */
#include "runner/ptrace/events/asking.h"

#include "runner/ptrace/events/wait.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/helper.h"

#include <errno.h>
#include <string.h>

/* If the helper has gone, the debt stands until that has been dealt with. */
void helper_order(struct tenant *tenant, const struct message *request)
{
    tenant->own_debts += helper_send(tenant, tenant->helper_events, request) || errno == EPIPE ||
                         errno == ECONNRESET;
}

void helper_ask_for(struct tenant *tenant, const struct message *request)
{
    helper_order(tenant, request);
    while (helper_is_busy(tenant))
        events_wait(tenant->supervisor, clock_nanoseconds() + MILLISECONDS(100));
}

static void ask(struct tenant *tenant, enum message_kind kind)
{
    helper_ask_for(tenant, &(struct message){kind, SLOT_OWN, .descriptor = -1});
}

void helper_begin(struct tenant *tenant)
{
    helper_order(tenant, &(struct message){MESSAGE_BEGIN, SLOT_OWN, .descriptor = -1});
}

/* The script's state is all in the commons, so a new helper can run the end probes. Whether the old
   one has just been killed shows only in its not answering. */
void helper_finish(struct tenant *tenant)
{
    custody_place_helper(tenant);
    ask(tenant, MESSAGE_DONE);
    if (custody_has_lost_helper(tenant) && !helper_fork(tenant))
        say_error(&tenant->run, "cannot run the end probes: %s", strerror(errno));
    helper_order(tenant, &(struct message){MESSAGE_END, SLOT_OWN, .descriptor = -1});
}

void helper_start_timers(struct tenant *tenant)
{
    if (is_running(&tenant->run) && session_has_timers(tenant->run.session))
        ask(tenant, MESSAGE_START_TIMERS);
}

void helpers_seal(struct supervisor *supervisor, tenant_set tenants)
{
    TENANT_EACH (tenant, supervisor, tenants) {
        ask(tenant, MESSAGE_SEAL);
        custody_note_sealed(tenant);
    }
}

void helpers_review(struct supervisor *supervisor)
{
    TENANT_EACH (tenant, supervisor, running_tenants(supervisor))
        if (custody_review(tenant))
            helpers_seal(supervisor, tenant->bit);
}

void helpers_replace(struct supervisor *supervisor, const struct credentials *credentials)
{
    tenant_set replaced = 0;
    TENANT_EACH (tenant, supervisor, ALL_TENANTS) {
        if (!tenant->custody)
            continue;
        ask(tenant, MESSAGE_STOP_TIMERS);
        replaced |= tenant->bit;
    }
    /* While one is waited for, another may get a job. */
    for (bool has_debts = true; has_debts;) {
        has_debts = false;
        TENANT_EACH (tenant, supervisor, replaced)
            has_debts |= tenant->helper_debts != 0;
        if (has_debts)
            events_wait(supervisor, clock_nanoseconds() + MILLISECONDS(100));
    }
    TENANT_EACH (tenant, supervisor, replaced) {
        custody_refuse_commands(tenant);
        helper_dismiss(tenant);
    }
    credentials_close(&supervisor->served);
    VECTOR_RELEASE(&supervisor->served.groups);
    supervisor->served = *credentials;
    supervisor->has_sandbox = false;
    TENANT_EACH (tenant, supervisor, replaced)
        if (!helper_start_anew(tenant))
            say_error(&tenant->run, "cannot start a helper for another user: %s", strerror(errno));
    TENANT_EACH (tenant, supervisor, replaced)
        if (tenant_has_started(tenant))
            helper_start_timers(tenant);
}
