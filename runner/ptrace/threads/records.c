/* The records of threads, processes and address spaces, and their slots in the commons. */
#include "runner/ptrace/parts.h"
#include "runner/session/facts.h"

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

static void leave_space(struct thread *thread)
{
    struct space *space = thread->process->space;
    VECTOR_EACH (member, &space->threads)
        if (*member == thread) {
            VECTOR_DROP(&space->threads, member);
            break;
        }
}

static uint32_t take_slot(struct supervisor *supervisor, struct thread *thread)
{
    while (supervisor->by_slot.count < SLOT_FIRST_FREE)
        VECTOR_PUSH(&supervisor->by_slot, NULL);
    if (!supervisor->free_slots.count) {
        if (supervisor->by_slot.count == supervisor->run.commons->slot_count ||
            !commons_provide_slot(supervisor->run.commons, supervisor->by_slot.count)) {
            say_warning(&supervisor->run,
                        "more than %zu threads at once: probes do not fire in the rest",
                        supervisor->by_slot.count - SLOT_FIRST_FREE);
            return SLOT_PASS_THROUGH;
        }
        VECTOR_PUSH(&supervisor->free_slots, supervisor->by_slot.count);
        VECTOR_PUSH(&supervisor->by_slot, NULL);
    }
    uint32_t slot = supervisor->free_slots.items[--supervisor->free_slots.count];
    supervisor->by_slot.items[slot] = thread;
    return slot;
}

void thread_reopen_slot(struct supervisor *supervisor, struct thread *thread)
{
    if (thread->slot == SLOT_PASS_THROUGH)
        return;
    char name[PTAP_TASK_NAME_SIZE];
    memcpy(name, shared_thread(supervisor, thread)->name, sizeof name);
    commons_free_locks(supervisor->run.commons, supervisor->run.module, thread->slot);
    struct ptap_thread *shared =
        commons_open_slot(supervisor->run.commons, thread->slot,
                          shared_process(supervisor, thread->process), thread->spoilt);
    thread->spoilt = false;
    shared->pid = thread->process->pid;
    shared->tid = thread->tid;
    memcpy(shared->name, name, sizeof name);
    if (!thread->gone && supervisor->run.module->about.needs & PTAP_NEEDS_EXECNAME)
        task_read_name(thread->tid, shared->name);
}

struct thread *thread_add(struct supervisor *supervisor, struct process *process, pid_t tid)
{
    struct thread *thread = memory_allocate(sizeof *thread);
    *thread = (struct thread){.tid = tid, .process = process, .begin_due = true};
    thread->slot = process->slot == PTAP_NONE ? SLOT_PASS_THROUGH : take_slot(supervisor, thread);
    process->thread_count++;
    process->running_count++;
    enlist(supervisor, thread);
    VECTOR_PUSH(&process->space->threads, thread);
    thread_reopen_slot(supervisor, thread);
    return thread;
}

void thread_rename(struct supervisor *supervisor, struct thread *thread, pid_t tid)
{
    delist(supervisor, thread);
    thread->tid = tid;
    thread->inner_tid = 0;
    enlist(supervisor, thread);
}

static void thread_free(struct supervisor *supervisor, struct thread *thread)
{
    struct process *process = thread->process;
    if (thread->slot != SLOT_PASS_THROUGH) {
        thread_reopen_slot(supervisor, thread);
        shared_thread(supervisor, thread)->tid = 0;
        supervisor->by_slot.items[thread->slot] = NULL;
        VECTOR_PUSH(&supervisor->free_slots, thread->slot);
    }
    leave_space(thread);
    VECTOR_RELEASE(&thread->step_origins);
    free(thread);
    if (--process->thread_count)
        return;
    if (process->slot != PTAP_NONE) {
        shared_process(supervisor, process)->pid = 0;
        VECTOR_PUSH(&supervisor->free_process_slots, process->slot);
    }
    free(process);
}

void thread_forget(struct supervisor *supervisor, struct thread *thread)
{
    if (!thread->gone)
        delist(supervisor, thread);
    thread->gone = true;
    thread->stopped = thread->parked = false;
    if (!thread->jobs)
        thread_free(supervisor, thread);
}

static uint32_t take_process_slot(struct supervisor *supervisor)
{
    if (supervisor->free_process_slots.count)
        return supervisor->free_process_slots.items[--supervisor->free_process_slots.count];
    if (supervisor->process_slots == supervisor->run.commons->slot_count)
        return PTAP_NONE;
    supervisor->run.commons->host->process_count = supervisor->process_slots + 1;
    return supervisor->process_slots++;
}

struct process *process_add(struct supervisor *supervisor, struct space *space, pid_t pid)
{
    struct process *process = memory_allocate(sizeof *process);
    *process = (struct process){.pid = pid, .space = space, .slot = take_process_slot(supervisor)};
    if (process->slot == PTAP_NONE)
        say_warning(&supervisor->run, "too many processes at once: probes do not fire in the rest");
    *shared_process(supervisor, process) = (struct ptap_process){.pid = pid};
    return process;
}

void process_describe(struct supervisor *supervisor, struct process *process, pid_t task)
{
    struct ptap_process *shared = shared_process(supervisor, process);
    /* Where a privileged program has its stack is nobody else's business. */
    if (!process->space->release_due)
        task_describe(task, shared);
    shared->may_ask_kernel &= !process->filtering.any;
    shared->address_space = process->space->id;
    shared->in_target_set = process->in_target_set;
    if (supervisor->trace_sites.count)
        tracing_describe(supervisor, process);
}

void process_move(struct supervisor *supervisor, struct thread *thread, struct space *space)
{
    struct process *process = thread->process;
    for (size_t index = process->space->threads.count; index-- > 0;) {
        struct thread *member = process->space->threads.items[index];
        if (member->process == process) {
            leave_space(member);
            VECTOR_PUSH(&space->threads, member);
        }
    }
    process->space = space;
    *shared_process(supervisor, process) = (struct ptap_process){.pid = process->pid};
    process_describe(supervisor, process, thread->tid);
}

static void inherit(struct space *space, const struct space *parent)
{
    VECTOR_EACH (mapping, &parent->mappings) {
        VECTOR_PUSH(&space->mappings, {0});
        mapping_copy(&VECTOR_LAST(&space->mappings), mapping);
    }
    regions_inherit(&space->stub_memory, &parent->stub_memory);
    VECTOR_EACH (address, &parent->ways_in)
        VECTOR_PUSH(&space->ways_in, *address);
    space->cache.generation = parent->cache.generation + 1;
    space->image = parent->image;
    space->executable = parent->executable;
    space->map_changed = parent->map_changed;
    space->update_due = parent->update_due;
    space->release_due = parent->release_due;
    space->loaded = parent->loaded;
    space->released = parent->released;
    space->traces_syscalls = parent->traces_syscalls;
}

struct space *space_add(struct supervisor *supervisor, pid_t owner, pid_t task,
                        const struct space *parent)
{
    struct space *space = memory_allocate(sizeof *space);
    *space = (struct space){.owner = owner,
                            .memory = -1,
                            .id = ++supervisor->last_space_id,
                            .executable = PTAP_NONE,
                            .cache.generation = 1,
                            .map_changed = true,
                            .update_due = true};
    space_open_memory(space, task);
    if (parent)
        inherit(space, parent);
    VECTOR_PUSH(&supervisor->spaces, space);
    return space;
}

pid_t space_task(const struct space *space)
{
    pid_t found = 0;
    VECTOR_EACH (thread, &space->threads)
        if (!(*thread)->gone && (*thread)->exit_stage == EXIT_NOT_YET &&
            (!found || (*thread)->tid == space->owner))
            found = (*thread)->tid;
    return found;
}

const struct loaded_region *space_region_at(const struct space *space, uint64_t address)
{
    VECTOR_EACH (region, &space->map.regions)
        if (address >= region->start && address < region->end)
            return region;
    return NULL;
}

void spaces_sweep(struct supervisor *supervisor)
{
    for (size_t index = supervisor->spaces.count; index-- > 0;) {
        struct space *space = supervisor->spaces.items[index];
        if (space->threads.count)
            continue;
        VECTOR_EACH (mapping, &space->mappings)
            mapping_release(mapping);
        VECTOR_RELEASE(&space->mappings);
        regions_release(&space->stub_memory);
        VECTOR_RELEASE(&space->ways_in);
        VECTOR_RELEASE(&space->threads);
        code_cache_release(&space->cache);
        loaded_map_release(&space->map);
        if (space->memory >= 0)
            close(space->memory);
        free(space);
        VECTOR_DROP(&supervisor->spaces, &supervisor->spaces.items[index]);
    }
}
