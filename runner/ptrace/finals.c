/* The space stays paused until the last handler has ended, so that all see one moment. */
#include "runner/ptrace/finals.h"

#include "runner/ptrace/attach/pause.h"
#include "runner/ptrace/events/wait.h"
#include "runner/ptrace/remote/life_probes.h"
#include "runner/ptrace/syscalls/sleepers.h"
#include "runner/ptrace/threads/tracee.h"

enum {
    /* A handler has the thread's context. No new one starts once the run has stopped, but another
       run's may. */
    PAUSES = 100,
};

static tenant_set ending_tenants(const struct supervisor *supervisor, const struct space *space)
{
    tenant_set begun = 0, found = 0;
    VECTOR_EACH (thread, &space->threads)
        begun |= (*thread)->program.begun & ~(*thread)->program.had_final;
    TENANT_EACH (tenant, supervisor, begun & space_active(space) & ~running_tenants(supervisor))
        if (tenant_takes_finals(tenant) &&
            tenant->run.module->site_kinds & MODULE_KIND(PTAP_SITE_THREAD_FINAL))
            found |= tenant->bit;
    return is_releasing(space) ? 0 : found;
}

static bool is_busy(const struct supervisor *supervisor, struct thread *thread)
{
    return is_alive(thread) && is_stopped(thread) && is_in_handler(supervisor, thread);
}

static void pause_outside_handlers(struct supervisor *supervisor, struct space *space)
{
    for (int left = PAUSES;; left--) {
        bool has_busy = false;
        sleepers_note(space);
        space_pause(supervisor, space);
        VECTOR_EACH (thread, &space->threads)
            has_busy |= is_busy(supervisor, *thread);
        if (!has_busy || !left || space->update_due || is_releasing(space))
            return;
        space_resume(supervisor, space);
        events_wait(supervisor, clock_nanoseconds() + MILLISECONDS(1));
    }
}

static bool space_has_jobs(const struct space *space)
{
    VECTOR_EACH (thread, &space->threads)
        if (has_jobs(*thread))
            return true;
    return false;
}

static void await_jobs(struct supervisor *supervisor, const struct space *space)
{
    uint64_t deadline = clock_nanoseconds() + supervisor->patience;
    while (space_has_jobs(space) && clock_nanoseconds() < deadline)
        events_wait(supervisor, deadline);
}

void finals_fire(struct supervisor *supervisor, struct space *space)
{
    tenant_set tenants = ending_tenants(supervisor, space);
    if (!tenants)
        return;
    pause_outside_handlers(supervisor, space);
    await_jobs(supervisor, space);
    VECTOR_EACH (thread, &space->threads) {
        if (is_alive(*thread) && is_stopped(*thread) && !is_busy(supervisor, *thread))
            life_probes_final(supervisor, *thread, tenants);
        if (is_alive(*thread))
            (*thread)->program.had_final |= tenants;
    }
    await_jobs(supervisor, space);
    if (!space->update_due && !is_releasing(space))
        space_resume(supervisor, space);
}
