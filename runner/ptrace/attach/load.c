/* Mapping the commons into a target, and taking it out again. The target holds its descriptor only
   while all of its threads are stopped. */
#include "runner/ptrace/attach/load.h"

#include "runner/ptrace/attach/handover.h"
#include "runner/ptrace/space/inject.h"
#include "runner/ptrace/space/layout.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/review.h"
#include "runner/ptrace/space/seccomp.h"
#include "runner/ptrace/syscalls/announced.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"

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
static long map_unlocked(struct injection *injection, const struct part *part, bool locks_memory)
{
    bool is_shared = part->descriptor >= 0;
    int flags = is_shared ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    uint64_t start = part->start, size = part->end - start;
    uint64_t offset = is_shared ? start - injection->supervisor->run.commons->base : 0;
    long result = INJECT(injection, SYS_mmap, start, locks_memory ? PTAP_PAGE_SIZE : size,
                         part->protection, flags | MAP_FIXED_NOREPLACE, part->descriptor, offset);
    if (result < 0 || !locks_memory)
        return result;
    INJECT(injection, SYS_munlock, start, PTAP_PAGE_SIZE);
    result = INJECT(injection, SYS_mremap, start, PTAP_PAGE_SIZE, size, 0);
    if (result < 0)
        INJECT(injection, SYS_munmap, start, PTAP_PAGE_SIZE);
    return result;
}

/* Code is executable from the start, since a process may have given up the right to make it so
   (PR_SET_MDWE). It may also lock what it maps in future and have nothing locked yet, which /proc
   does not show. So the shared data is inaccessible at first, and then cannot be filled. Only the
   private data counts against RLIMIT_DATA and strict overcommit. */
static long map_commons(struct injection *injection, long descriptor, bool locks_memory)
{
    const struct commons *commons = injection->supervisor->run.commons;
    const struct module *module = injection->supervisor->run.module;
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
        if (part->end > part->start && (result = map_unlocked(injection, part, locks_memory)) >= 0)
            mapped_end = part->end;
    if (result >= 0)
        result = INJECT(injection, SYS_mprotect, data, shared_end - data, PROT_READ | PROT_WRITE);
    if (result >= 0)
        INJECT(injection, SYS_madvise, base, mapped_end - base, MADV_DONTDUMP);
    else if (mapped_end > base)
        INJECT(injection, SYS_munmap, base, mapped_end - base);
    return result;
}

/* A killed ptap may have left the thread asleep in its code cache, from where the way on is through
   the context that is about to be replaced. */
static void leave_old_code_cache(const struct space *space, struct thread *thread)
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

static bool check_threads(struct space *space, struct failure *failure)
{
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

/* Notes the signal masks and handlers that faults.c may have to restore, and which frames were
 * there before the probes. */
static void survey(struct injection *injection, const struct space *space, uint64_t handled)
{
    static const int signals[] = PTAP_FORCED_SIGNALS;
    struct supervisor *supervisor = injection->supervisor;
    VECTOR_EACH (member, &space->threads) {
        struct thread *thread = *member;
        if (!is_stopped(thread) || thread->slot == SLOT_PASS_THROUGH)
            continue;
        struct ptap_thread *shared = shared_thread(supervisor, thread);
        uint64_t sp = machine_sp(thread_machine(thread));
        const struct loaded_region *stack = space_region_at(space, sp);
        shared->blocked = thread == injection->thread ? injection->mask : thread_mask(thread);
        if (thread->program.was_lent)
            continue;
        shared->old_frames = sp;
        shared->old_frames_end = stack && space->kind == SPACE_ATTACHED ? stack->end : 0;
    }
    for (size_t index = 0; index < COUNT_OF(signals) && injection->thread; index++) {
        uint64_t action = inject_scratch(injection);
        uint64_t *handler =
            &shared_process(supervisor, injection->thread->process)->handlers[index];
        if (handled & BIT(signals[index]) &&
            INJECT(injection, SYS_rt_sigaction, signals[index], 0, action, sizeof action) == 0)
            space_read(space, action, handler, sizeof *handler);
    }
}

bool load_commons(struct injection *injection, struct failure *failure)
{
    struct space *space = injection->thread->process->space;
    struct task_status status;
    if (!task_read_status(injection->thread->tid, &status, NULL))
        return fail(failure, "it has exited");
    if (!credentials_match(&injection->supervisor->served, injection->thread->tid, &status,
                           failure))
        return fail(failure, "it has become %s", failure->message);
    review_note_filters(injection->thread, &status);
    if (!seccomp_check(injection->thread, &status, SECCOMP_TRACING, failure) ||
        (status.locks_memory &&
         !seccomp_check(injection->thread, &status, SECCOMP_LOCKING, failure)) ||
        !seccomp_allows_others(injection->thread, failure) || !check_threads(space, failure))
        return false;
    if (status.shadow_stack)
        return fail(failure, REFUSAL_OF_SHADOW_STACK);
    const struct supervisor *supervisor = injection->supervisor;
    /* A thread that was stuck in the kernel may have kept it there throughout a loan. */
    if (injection->thread->program.was_lent &&
        region_is_commons(space_region_at(space, supervisor->run.commons->base)))
        unload_commons(injection);
    if (!injection->thread)
        return fail(failure, "it has exited");
    long result = handover_give_commons(injection, &status, failure), descriptor = result;
    if (descriptor >= 0) {
        result = map_commons(injection, descriptor, status.locks_memory);
        if (result == -EAGAIN && !status.locks_memory && injection->thread &&
            seccomp_check(injection->thread, &status, SECCOMP_LOCKING, NULL))
            result = map_commons(injection, descriptor, true);
        INJECT(injection, SYS_close, descriptor);
    }
    if (injection->is_barred)
        return fail(failure, "the kernel does not let its tracer write its code; if it was booted "
                             "with proc_mem.force_override=never, make that =ptrace, or use "
                             "--runtime=kernel");
    if (result < 0)
        return descriptor >= 0 &&
               fail(failure, "it could not map the module: %s", strerror((int)-result));
    space_write(space, supervisor->run.commons->code_cache, supervisor->prologue_bytes.bytes,
                supervisor->prologue_bytes.length);
    space->loaded = true;
    survey(injection, space, status.handled_signals);
    return true;
}

void unload_commons(struct injection *injection)
{
    const struct commons *commons = injection->supervisor->run.commons;
    INJECT(injection, SYS_munmap, commons->base, commons->size + commons->private_size);
}
