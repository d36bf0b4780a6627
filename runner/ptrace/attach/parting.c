/* The other tenants must not lose an event or get one twice, and their handlers may be waiting for
   the main loop. So no thread is run out of ptap's code, as it is for a release. The space is only
   looked at again, until each thread has been seen outside the tenant's code, which none can enter
   anew. */
#include "runner/ptrace/attach/parting.h"

#include "runner/ptrace/attach/load.h"
#include "runner/ptrace/codecache/code_cache.h"
#include "runner/ptrace/patching/patches.h"
#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/patching/regions.h"
#include "runner/ptrace/patching/stubs.h"
#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/signals/leave.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"

#define FIRST_INTERVAL MILLISECONDS(1)
#define LONGEST_INTERVAL MILLISECONDS(100)
/* With a thread that may be in a stub. After that the stubs stay until the space is let go. */
#define STUB_PATIENCE MILLISECONDS(500)

static bool may_be_in_handler_of(const struct tenant *tenant, struct thread *thread)
{
    const struct ptap_thread *shared = shared_thread(tenant->supervisor, thread);
    uint32_t request = SHARED_GET(shared->request);
    if (tenant->number)
        return SHARED_GET(shared->visiting) == tenant->number;
    return is_stopped(thread) && is_in_handler(tenant->supervisor, thread) &&
           !SHARED_GET(shared->visiting) && request != PTAP_REQUEST_LOADER &&
           request != PTAP_REQUEST_CALL;
}

/* A thread that runs leaves the code cache at the end of its block. One that sleeps is moved. */
static bool may_be_in_code_cache_of(const struct tenant *tenant, struct thread *thread)
{
    struct supervisor *supervisor = tenant->supervisor;
    if (supervisor->tracing_tenant != tenant || !has_code_cache(supervisor, thread->process->space))
        return false;
    if (thread->run == THREAD_PARKED && !is_leaving(thread) &&
        code_cache_has(supervisor, thread->process->space, machine_pc(thread_machine(thread))))
        leave_if_immediate(supervisor, thread);
    return is_leaving(thread) || code_cache_may_hold(supervisor, thread);
}

static bool is_in_former_stub(const struct supervisor *supervisor, struct thread *thread)
{
    uint64_t clues[PATCHES_MOST_CLUES];
    for (size_t index = patches_find_clues(supervisor, thread, clues); index-- > 0;)
        VECTOR_EACH (mapping, &thread->process->space->mappings) {
            uint32_t number = patches_stub_at(mapping, clues[index]);
            bool is_active = !number;
            for (size_t unit = 0; !is_active && unit < mapping->active.count; unit++)
                is_active = mapping->active.items[unit] == number;
            if (!is_active)
                return true;
        }
    return false;
}

/* A former stub may lead into one of the secondary's. A thread may sleep in one for good. */
static bool may_reach_stubs(struct supervisor *supervisor, struct thread *thread)
{
    if (!is_stopped(thread))
        return thread->run != THREAD_IN_VFORK;
    if (thread->run == THREAD_PARKED && !is_leaving(thread) &&
        is_in_former_stub(supervisor, thread) && !is_in_handler(supervisor, thread))
        leave_if_immediate(supervisor, thread);
    return is_in_former_stub(supervisor, thread);
}

static void cut_short(struct tenant *tenant, struct thread *thread)
{
    if (thread->run != THREAD_PARKED || stack_owner(tenant->supervisor, thread) != tenant)
        return;
    say_warning(&tenant->run, "a handler in thread %d did not end, and was cut short", thread->tid);
    leave_handler_undone(tenant->supervisor, thread);
}

static void unmap(struct tenant *secondary, struct space *space, bool with_commons, bool with_stubs)
{
    struct injection injection = {.supervisor = secondary->supervisor,
                                  .thread = space_parked(space)};
    if (!injection.thread || !seccomp_allows(injection.thread, NULL))
        with_commons = with_stubs = false;
    /* A block in the code cache may lead into any stub. */
    with_stubs &= !has_code_cache(secondary->supervisor, space) ||
                  secondary->supervisor->tracing_tenant == secondary;
    VECTOR_EACH (mapping, &space->mappings)
        with_stubs &= !stubs_are_active(mapping, secondary->bit);
    VECTOR_EACH (mapping, &space->mappings)
        if (!stubs_are_active(mapping, secondary->bit))
            stubs_forget(space, mapping, secondary->bit, with_stubs);
    if (with_commons && space->tenancies[secondary->number].has_commons)
        unload_commons(&injection, secondary);
    if (with_stubs)
        regions_drop_unused(&injection, space);
    inject_end(&injection);
}

static void advance(struct tenant *tenant, struct space *space, uint64_t now)
{
    struct supervisor *supervisor = tenant->supervisor;
    uint64_t waited = now - space->tenancies[tenant->number].parting_since;
    bool has_handlers = false, has_stubs = false;
    code_cache_close_tallies(supervisor, space);
    VECTOR_EACH (member, &space->threads) {
        struct thread *thread = *member;
        if (!(thread->program.unsettled & tenant->bit) || !is_alive(thread) ||
            thread->slot == SLOT_PASS_THROUGH)
            continue;
        if (waited > supervisor->patience)
            cut_short(tenant, thread);
        if (may_be_in_handler_of(tenant, thread) || may_be_in_code_cache_of(tenant, thread))
            has_handlers = true;
        else if (tenant->number && may_reach_stubs(supervisor, thread))
            has_stubs = true;
        else
            thread->program.unsettled &= ~tenant->bit;
    }
    if (has_handlers ? waited < supervisor->patience + STUB_PATIENCE
                     : has_stubs && waited < STUB_PATIENCE) {
        uint64_t interval = FIRST_INTERVAL + waited / 2;
        uint64_t next = now + (interval < LONGEST_INTERVAL ? interval : LONGEST_INTERVAL);
        if (!supervisor->next_parting || next < supervisor->next_parting)
            supervisor->next_parting = next;
        return;
    }
    if (tenant->number)
        unmap(tenant, space, !has_handlers, !has_handlers && !has_stubs);
    VECTOR_EACH (mapping, &space->mappings)
        planning_forget(mapping, tenant->number);
    space_end_tenancy(space, tenant->number);
}

void parting_advance(struct supervisor *supervisor, struct space *space)
{
    TENANT_EACH (tenant, supervisor, space_tenants_in(space, TENANCY_PARTING))
        advance(tenant, space, clock_nanoseconds());
}
