/* Threads are kept sorted by id, and each thread and process has a slot in the commons. */
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/machine_keys.h"

#include <string.h>
#include <unistd.h>

static size_t thread_position(const struct supervisor *supervisor, pid_t tid)
{
    return COUNT_WHILE(at, supervisor->threads.count, supervisor->threads.items[at]->tid < tid);
}

struct thread *thread_find(const struct supervisor *supervisor, pid_t tid)
{
    size_t at = thread_position(supervisor, tid);
    return at < supervisor->threads.count && supervisor->threads.items[at]->tid == tid
               ? supervisor->threads.items[at]
               : NULL;
}

static void enlist(struct supervisor *supervisor, struct thread *thread)
{
    size_t at = thread_position(supervisor, thread->tid);
    VECTOR_PUSH(&supervisor->threads, thread);
    struct thread **items = supervisor->threads.items;
    memmove(items + at + 1, items + at, (supervisor->threads.count - 1 - at) * sizeof *items);
    items[at] = thread;
}

static void delist(struct supervisor *supervisor, const struct thread *thread)
{
    size_t at = thread_position(supervisor, thread->tid);
    struct thread **items = supervisor->threads.items;
    memmove(items + at, items + at + 1, (--supervisor->threads.count - at) * sizeof *items);
}

size_t threads_count(const struct supervisor *supervisor)
{
    return supervisor->threads.count;
}

static void join_space(struct thread *thread, struct space *space)
{
    thread->position = space->threads.count;
    VECTOR_PUSH(&space->threads, thread);
}

static void leave_space(const struct thread *thread)
{
    struct space *space = thread->process->space;
    VECTOR_LAST(&space->threads)->position = thread->position;
    VECTOR_DROP(&space->threads, &space->threads.items[thread->position]);
}

void thread_change_space(struct thread *thread, struct space *space)
{
    leave_space(thread);
    join_space(thread, space);
}

/* The primary's slots are all that there are, so only a secondary can lack one. */
static bool provide_slot(struct tenant *tenant, uint32_t slot)
{
    if (slot < tenant->slot_limit && commons_provide_slot(tenant->run.commons, slot))
        return true;
    if (tenant->number && slot < tenant->slot_limit)
        tenant->slot_limit = slot;
    say_to(tenant->supervisor, tenant->number ? tenant->bit : ALL_TENANTS, say_warning,
           "more than %u threads at once: probes do not fire in the others",
           (slot < tenant->slot_limit ? slot : tenant->slot_limit) - SLOT_FIRST_FREE);
    return false;
}

static uint32_t take_slot(struct supervisor *supervisor, struct thread *thread)
{
    while (supervisor->by_slot.count < SLOT_FIRST_FREE)
        VECTOR_PUSH(&supervisor->by_slot, NULL);
    if (!supervisor->free_slots.count) {
        TENANT_EACH (tenant, supervisor, ALL_TENANTS)
            if (!provide_slot(tenant, supervisor->by_slot.count) && !tenant->number)
                return SLOT_PASS_THROUGH;
        VECTOR_PUSH(&supervisor->free_slots, supervisor->by_slot.count);
        VECTOR_PUSH(&supervisor->by_slot, NULL);
    }
    uint32_t slot = supervisor->free_slots.items[--supervisor->free_slots.count];
    supervisor->by_slot.items[slot] = thread;
    return slot;
}

void thread_admit(const struct supervisor *supervisor, const struct thread *thread)
{
    const struct space *space = thread->process->space;
    tenant_set admitted = PRIMARY;
    TENANT_EACH (secondary, supervisor, space_active(space))
        if (space->tenancies[secondary->number].has_commons &&
            tenant_slot(secondary, thread) != SLOT_PASS_THROUGH)
            admitted |= secondary->bit;
    SHARED_SET(shared_thread(supervisor, thread)->tenants, admitted & ~thread->process->excluded);
}

void tenant_reopen_slot(struct tenant *tenant, const struct thread *thread, bool is_abandoned)
{
    struct run *run = &tenant->run;
    if (tenant_slot(tenant, thread) == SLOT_PASS_THROUGH)
        return;
    char name[PTAP_TASK_NAME_SIZE];
    memcpy(name, tenant_thread(tenant, thread)->name, sizeof name);
    commons_free_locks(run->commons, run->module, thread->slot);
    struct ptap_thread *shared = commons_open_slot(
        run->commons, thread->slot, tenant_process(tenant, thread->process), is_abandoned);
    shared->pid = thread->process->pid;
    shared->tid = thread->tid;
    memcpy(shared->name, name, sizeof name);
    if (!is_gone(thread) && run->module->about.needs & PTAP_NEEDS_EXECNAME)
        task_read_name(thread->tid, shared->name);
    if (!tenant->number)
        thread_admit(tenant->supervisor, thread);
}

void thread_reopen_slot(struct supervisor *supervisor, struct thread *thread, bool is_abandoned)
{
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        tenant_reopen_slot(tenant, thread, is_abandoned);
}

void process_clear_slot(const struct supervisor *supervisor, const struct process *process)
{
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        *tenant_process(tenant, process) = (struct ptap_process){.pid = process->pid};
}

static void count_processes(const struct tenant *tenant)
{
    uint32_t count = tenant->supervisor->process_slots, most = tenant->run.commons->slot_count;
    tenant->run.commons->host->process_count = count < most ? count : most;
}

void tenant_open_slots(struct tenant *tenant)
{
    const struct supervisor *supervisor = tenant->supervisor;
    count_processes(tenant);
    for (uint32_t slot = SLOT_FIRST_FREE;
         slot < supervisor->by_slot.count && provide_slot(tenant, slot); slot++)
        if (supervisor->by_slot.items[slot])
            tenant_reopen_slot(tenant, supervisor->by_slot.items[slot], false);
}

struct thread *thread_add(struct supervisor *supervisor, struct process *process, pid_t tid)
{
    struct thread *thread = memory_allocate(sizeof *thread);
    *thread = (struct thread){.tid = tid, .process = process};
    thread->slot = process->slot == PTAP_NONE ? SLOT_PASS_THROUGH : take_slot(supervisor, thread);
    process->thread_count++;
    process->running_count++;
    enlist(supervisor, thread);
    join_space(thread, process->space);
    thread_reopen_slot(supervisor, thread, false);
    return thread;
}

void thread_rename(struct supervisor *supervisor, struct thread *thread, pid_t tid)
{
    delist(supervisor, thread);
    thread->tid = tid;
    thread->inner_tid = 0;
    thread->is_expected = false;
    enlist(supervisor, thread);
}

static void drop_slot(struct supervisor *supervisor, struct thread *thread)
{
    if (thread->slot == SLOT_PASS_THROUGH)
        return;
    thread_reopen_slot(supervisor, thread, false);
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        tenant_thread(tenant, thread)->tid = 0;
    supervisor->by_slot.items[thread->slot] = NULL;
    VECTOR_PUSH(&supervisor->free_slots, thread->slot);
    thread->slot = SLOT_PASS_THROUGH;
}

static void drop_process_slot(struct supervisor *supervisor, struct process *process)
{
    if (process->slot == PTAP_NONE)
        return;
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        tenant_process(tenant, process)->pid = 0;
    VECTOR_PUSH(&supervisor->free_process_slots, process->slot);
    process->slot = PTAP_NONE;
}

void thread_drop_sampler(struct thread *thread)
{
    if (thread->sampler.kind == SAMPLER_TIMER)
        VECTOR_PUSH(&thread->process->idle_timers, thread->sampler.timer);
    perf_ring_close(&thread->sampler.ring);
    perf_ring_close(&thread->sampler.lookout);
    text_release(&thread->sampler.kept);
    if (thread->sampler.has_sizes)
        close(thread->sampler.sizes);
    thread->sampler = (struct sampler){0};
}

void thread_drop_spans(struct thread *thread)
{
    VECTOR_EACH (span, &thread->spans)
        perf_ring_close(&span->ring);
    VECTOR_RELEASE(&thread->spans);
}

static void thread_free(struct supervisor *supervisor, struct thread *thread)
{
    struct process *process = thread->process;
    if (MACHINE_HAS_KEYS)
        machine_remove_keys(supervisor, thread);
    drop_slot(supervisor, thread);
    leave_space(thread);
    thread_drop_sampler(thread);
    thread_drop_spans(thread);
    VECTOR_RELEASE(&thread->accesses);
    VECTOR_RELEASE(&thread->step_origins);
    free(thread);
    if (--process->thread_count)
        return;
    drop_process_slot(supervisor, process);
    VECTOR_RELEASE(&process->idle_timers);
    free(process);
}

void thread_forget(struct supervisor *supervisor, struct thread *thread)
{
    if (!is_gone(thread)) {
        delist(supervisor, thread);
        thread_transition(thread, RUN_FORGET);
    }
    if (!has_jobs(thread))
        thread_free(supervisor, thread);
}

static uint32_t take_process_slot(struct supervisor *supervisor)
{
    if (supervisor->free_process_slots.count)
        return supervisor->free_process_slots.items[--supervisor->free_process_slots.count];
    if (supervisor->process_slots == supervisor->commons->slot_count)
        return PTAP_NONE;
    supervisor->process_slots++;
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        count_processes(tenant);
    return supervisor->process_slots - 1;
}

void process_take_slots(struct supervisor *supervisor, struct process *process)
{
    process->slot = take_process_slot(supervisor);
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        if (process->slot >= tenant->run.commons->slot_count)
            say_to(supervisor, tenant->bit, say_warning,
                   "too many processes at once: probes do not fire in the others");
    process_clear_slot(supervisor, process);
    VECTOR_EACH (thread, &process->space->threads)
        if ((*thread)->process == process && process->slot != PTAP_NONE) {
            (*thread)->slot = take_slot(supervisor, *thread);
            thread_reopen_slot(supervisor, *thread, false);
        }
}

void process_drop_slots(struct supervisor *supervisor, struct process *process)
{
    VECTOR_EACH (thread, &process->space->threads)
        if ((*thread)->process == process)
            drop_slot(supervisor, *thread);
    drop_process_slot(supervisor, process);
}

struct process *process_add(struct supervisor *supervisor, struct space *space, pid_t pid)
{
    struct process *process = memory_allocate(sizeof *process);
    *process = (struct process){.pid = pid, .space = space, .slot = PTAP_NONE};
    if (space->kind != SPACE_ESCORTED)
        process_take_slots(supervisor, process);
    return process;
}

/* The first thread of the process that the space was made for, if it is still there; or NULL. */
static struct thread *find_owner(const struct space *space)
{
    struct thread *owner = thread_find(space->supervisor, space->owner);
    return owner && owner->process->space == space ? owner : NULL;
}

pid_t space_task(const struct space *space)
{
    const struct thread *owner = find_owner(space);
    if (owner && is_alive(owner))
        return owner->tid;
    VECTOR_EACH (thread, &space->threads)
        if (is_alive(*thread))
            return (*thread)->tid;
    return 0;
}

const struct loaded_region *space_region_at(const struct space *space, uint64_t address)
{
    size_t count = COUNT_UP_TO(&space->map.regions, start, address);
    return count && address < space->map.regions.items[count - 1].end
               ? &space->map.regions.items[count - 1]
               : NULL;
}

struct thread *space_parked(const struct space *space)
{
    struct thread *parked = find_owner(space);
    parked = parked && parked->run == THREAD_PARKED ? parked : NULL;
    for (size_t index = 0; (!parked || parked->program.is_muted) && index < space->threads.count;
         index++)
        if (space->threads.items[index]->run == THREAD_PARKED)
            parked = space->threads.items[index];
    return parked;
}
