/* Mapping the commons into a target, and taking it out again. The target holds its descriptor only
   while all of its threads are stopped. */
#include "runner/ptrace/attach/load.h"

#include "runner/ptrace/attach/handover.h"
#include "runner/ptrace/codecache/code_cache.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/layout.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/review.h"
#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/syscalls/announced.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/proc/pages.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

struct part {
    uint64_t start, end;
    int protection;
    long descriptor; /* of the commons; or -1 for private memory */
};

/* After mlockall(MCL_FUTURE) a new mapping is filled, and counts as locked memory. So it starts as
   one page, which is unlocked and then grown. */
static long map_unlocked(struct injection *injection, uint64_t base, const struct part *part,
                         bool locks_memory)
{
    bool is_shared = part->descriptor >= 0;
    int flags = is_shared ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    uint64_t start = part->start, size = part->end - start;
    uint64_t offset = is_shared ? start - base : 0;
    long result = INJECT(injection, SYS_mmap, start, locks_memory ? page_size() : size,
                         part->protection, flags | MAP_FIXED_NOREPLACE, part->descriptor, offset);
    if (result < 0 || !locks_memory)
        return result;
    INJECT(injection, SYS_munlock, start, page_size());
    result = INJECT(injection, SYS_mremap, start, page_size(), size, 0);
    if (result < 0)
        INJECT(injection, SYS_munmap, start, page_size());
    return result;
}

/* Code is executable from the start, since a process may have given up the right to make it so
   (PR_SET_MDWE). It may also lock what it maps in future and have nothing locked yet, which /proc
   does not show. So the shared data is inaccessible at first, and then cannot be filled. Only the
   private data counts against RLIMIT_DATA and strict overcommit. */
static long map_commons(struct injection *injection, const struct run *run, long descriptor,
                        bool locks_memory)
{
    const struct commons *commons = run->commons;
    const struct module *module = run->module;
    uint64_t base = commons->base, data = module->base + module->code_size;
    uint64_t shared_end = base + commons->size, mapped_end = base;
    const struct part parts[] = {
        {base, data, PROT_READ | PROT_EXEC, descriptor},
        {data, shared_end, PROT_NONE, descriptor},
        {shared_end, commons->code_cache, PROT_READ | PROT_WRITE, -1},
        {commons->code_cache, commons->code_cache + commons->code_cache_size, PROT_READ | PROT_EXEC,
         -1},
    };
    long result = 0;
    for (const struct part *part = parts; part < parts + COUNT_OF(parts) && result >= 0; part++)
        if (part->end > part->start &&
            (result = map_unlocked(injection, base, part, locks_memory)) >= 0)
            mapped_end = part->end;
    if (result >= 0)
        result = INJECT(injection, SYS_mprotect, data, shared_end - data, PROT_READ | PROT_WRITE);
    if (result >= 0)
        INJECT(injection, SYS_madvise, base, mapped_end - base, MADV_DONTDUMP);
    else if (mapped_end > base)
        INJECT(injection, SYS_munmap, base, mapped_end - base);
    return result;
}

void leave_old_code_cache(const struct space *space, struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    uint8_t code[BLOCK_ENTRANCE_SIZE];
    uint64_t after_call;
    if (space_read(space, machine_pc(machine), code, sizeof code) && block_is_entrance(code) &&
        space_read(space, machine_context(machine) + PTAP_THREAD_AFTER_CALL, &after_call,
                   sizeof after_call))
        machine_move(thread_change(thread), after_call, machine_sp(machine));
}

/* The parent in a vfork that outlasts a detach keeps its context, though the commons has gone. */
static bool is_old_context(const struct space *space, uint64_t context)
{
    const struct loaded_region *region = space_region_at(space, context);
    return region ? region_is_commons(region) : commons_may_have_been_at(context);
}

static bool have_one_thread_pointer(const struct space *space)
{
    struct table seen = {0};
    bool is_shared = false;
    VECTOR_EACH (thread, &space->threads) {
        uint64_t pointer =
            is_stopped(*thread) ? machine_thread_pointer(thread_machine(*thread)) : 0;
        void **owner = table_slot_bytes(&seen, &pointer, sizeof pointer);
        is_shared |= pointer && *owner;
        *owner = *thread;
    }
    table_release(&seen);
    return is_shared;
}

static bool check_threads(struct space *space, struct failure *failure)
{
    if (MACHINE_HAS_KEYS && have_one_thread_pointer(space))
        return fail(failure, "%s", machine_context_refusal);
    VECTOR_EACH (thread, &space->threads) {
        if (!is_stopped(*thread))
            continue;
        const struct machine *machine = thread_machine(*thread);
        if (!machine_is_native(machine))
            return fail(failure, "%s", machine_foreign_refusal);
        if (machine_context(machine) && !is_old_context(space, machine_context(machine)))
            return fail(failure, "%s", machine_context_refusal);
        if (machine_context(machine))
            leave_old_code_cache(space, *thread);
        announced_expect_if_past_hook(*thread);
    }
    return true;
}

void load_note_old_frames(const struct tenant *tenant, const struct space *space)
{
    VECTOR_EACH (member, &space->threads) {
        struct thread *thread = *member;
        if (!is_stopped(thread) || thread->slot == SLOT_PASS_THROUGH ||
            thread->program.keeps_old_frames & tenant->bit)
            continue;
        uint64_t sp = program_sp(tenant->supervisor, thread);
        const struct loaded_region *stack = space_region_at(space, sp);
        tenant_thread(tenant, thread)->old_frames = sp;
        tenant_thread(tenant, thread)->old_frames_end =
            stack && space->kind == SPACE_ATTACHED ? stack->end : 0;
    }
}

/* Notes the signal masks and handlers that faults.c may have to restore. */
static void survey(struct injection *injection, const struct tenant *tenant,
                   const struct space *space, uint64_t handled)
{
    static const int signals[] = PTAP_FORCED_SIGNALS;
    VECTOR_EACH (member, &space->threads) {
        struct thread *thread = *member;
        if (is_stopped(thread) && thread->slot != SLOT_PASS_THROUGH)
            tenant_thread(tenant, thread)->blocked =
                is_leaving(thread)            ? thread->program.leaving.mask
                : thread == injection->thread ? injection->mask
                                              : thread_mask(thread);
    }
    for (size_t index = 0; index < COUNT_OF(signals) && injection->thread; index++) {
        uint64_t action = inject_scratch(injection);
        uint64_t *handler = &tenant_process(tenant, injection->thread->process)->handlers[index];
        if (handled & BIT(signals[index]) &&
            INJECT(injection, SYS_rt_sigaction, signals[index], 0, action, sizeof action) == 0)
            space_read(space, action, handler, sizeof *handler);
    }
}

static bool check_process(struct injection *injection, struct task_status *status,
                          struct failure *failure)
{
    struct thread *thread = injection->thread;
    if (!task_read_status(thread->tid, status, NULL))
        return fail(failure, "it has exited");
    if (!credentials_match(&injection->supervisor->served, thread->tid, status, failure))
        return fail(failure, "it has become %s", failure->message);
    review_note_filters(thread, status);
    return seccomp_check(thread, status, SECCOMP_TRACING, failure) &&
           (!status->locks_memory || seccomp_check(thread, status, SECCOMP_LOCKING, failure)) &&
           seccomp_allows_others(thread, failure);
}

/* The blocks that a large program runs often lie far apart. A small one is spared the memory, and
   one with a filter the call. */
static void ask_for_huge_pages(struct injection *injection, const struct commons *commons)
{
    const uint64_t spared = 2 << 20;
    if (commons->code_cache_size > spared && injection->thread &&
        !injection->thread->process->filtering.any)
        INJECT(injection, SYS_madvise, commons->code_cache + spared,
               commons->code_cache_size - spared, MADV_HUGEPAGE);
}

static bool give(struct injection *injection, const struct run *run,
                 const struct task_status *status, struct failure *failure)
{
    long result = handover_give_commons(injection, run->commons->descriptor, status, failure);
    long descriptor = result;
    if (descriptor >= 0) {
        result = map_commons(injection, run, descriptor, status->locks_memory);
        if (result == -EAGAIN && !status->locks_memory && injection->thread &&
            seccomp_check(injection->thread, status, SECCOMP_LOCKING, NULL))
            result = map_commons(injection, run, descriptor, true);
        INJECT(injection, SYS_close, descriptor);
        if (result >= 0)
            ask_for_huge_pages(injection, run->commons);
    }
    if (injection->is_barred)
        return fail(failure, "the kernel does not let its tracer write its code; if it was booted "
                             "with proc_mem.force_override=never, make that =ptrace, or use "
                             "--runtime=kernel");
    return result >= 0 || (descriptor >= 0 && fail(failure, "it could not map the module: %s",
                                                   strerror((int)-result)));
}

bool load_commons(struct injection *injection, struct failure *failure)
{
    struct supervisor *supervisor = injection->supervisor;
    const struct tenant *primary = primary_of(supervisor);
    struct space *space = injection->thread->process->space;
    struct task_status status;
    if (!check_process(injection, &status, failure) || !check_threads(space, failure))
        return false;
    if (status.shadow_stack)
        return fail(failure, REFUSAL_OF_SHADOW_STACK);
    /* A thread that was stuck in the kernel may have kept them there throughout a loan. */
    TENANT_EACH (tenant, supervisor, injection->thread->program.keeps_old_frames ? ALL_TENANTS : 0)
        if (region_is_commons(space_region_at(space, tenant->run.commons->base)))
            unload_commons(injection, tenant);
    if (!injection->thread)
        return fail(failure, "it has exited");
    if (!give(injection, &primary->run, &status, failure))
        return false;
    if (supervisor->tracing_tenant == primary)
        code_cache_start(supervisor, space);
    space->loaded = true;
    load_note_old_frames(primary, space);
    survey(injection, primary, space, status.handled_signals);
    return true;
}

bool load_secondary(struct injection *injection, const struct tenant *secondary,
                    struct failure *failure)
{
    struct space *space = injection->thread->process->space;
    struct task_status status;
    if (!check_process(injection, &status, failure) ||
        !give(injection, &secondary->run, &status, failure))
        return false;
    space->tenancies[secondary->number].has_commons = true;
    if (injection->supervisor->tracing_tenant == secondary)
        code_cache_start(injection->supervisor, space);
    load_note_old_frames(secondary, space);
    survey(injection, secondary, space, status.handled_signals);
    VECTOR_EACH (thread, &space->threads)
        thread_admit(injection->supervisor, *thread);
    return true;
}

void unload_commons(struct injection *injection, const struct tenant *tenant)
{
    const struct commons *commons = tenant->run.commons;
    INJECT(injection, SYS_munmap, commons->base, commons->size + commons->private_size);
}
