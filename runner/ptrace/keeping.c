/* Only a process's own system calls change its threads' ids and names, and those calls are
   announced. Each announcement ends the keeping before the call is made (facts_end_keeping()), and
   it begins again only at a review that finds no such call under way.

   A name can also be written to a file of /proc. So the opening of that file is announced too, and
   no name is kept for as long as the process has it open. */
#include "runner/ptrace/keeping.h"

#include "abi/user/calls.h"
#include "runner/ptrace/space/facts.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/syscalls/generated.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/records.h"
#include "support/proc/descriptor.h"

/* Which calls of the process might pass no hook, or have passed theirs already. */
static enum unseen_calls find_unseen(const struct supervisor *supervisor,
                                     const struct process *process)
{
    const struct space *space = process->space;
    enum unseen_calls unseen =
        supervisor->module->about.needs & PTAP_NEEDS_EXECNAME ? UNSEEN_NONE : UNSEEN_OPENS;
    if (!space->loaded || space->life != SPACE_TRACED || space->update_due)
        return UNSEEN_ANY;
    TENANT_EACH (tenant, supervisor, space_tenants(space))
        if (tenant->run.module->about.needs & PTAP_NEEDS_CALLS)
            return UNSEEN_ANY;
    VECTOR_EACH (thread, &space->threads)
        if ((*thread)->process == process &&
            ((*thread)->program.call.announcements || (*thread)->program.is_muted ||
             (*thread)->slot == SLOT_PASS_THROUGH))
            return UNSEEN_ANY;
    VECTOR_EACH (mapping, &space->mappings) {
        enum unseen_calls own =
            mapping->left_out.count ? UNSEEN_ANY : mapping->object->unseen_calls;
        unseen = own > unseen ? own : unseen;
    }
    return unseen;
}

static bool take_wishes(const struct supervisor *supervisor, const struct process *process)
{
    bool is_wanted = false;
    TENANT_EACH (tenant, supervisor, space_tenants(process->space))
        is_wanted |= SHARED_GET(tenant_process(tenant, process)->keeping.is_wanted) &&
                     __atomic_exchange_n(&tenant_process(tenant, process)->keeping.is_wanted, 0,
                                         __ATOMIC_RELAXED);
    return is_wanted;
}

static void review_process(struct supervisor *supervisor, const struct process *process, pid_t task)
{
    if (!take_wishes(supervisor, process))
        return;
    const struct space *space = process->space;
    struct ptap_keeping *keeping = &shared_process(supervisor, process)->keeping;
    enum unseen_calls unseen = find_unseen(supervisor, process);
    facts_end_keeping(supervisor, process);
    if (unseen == UNSEEN_ANY)
        return;
    uint8_t minded = generated_never_calls(space) ? 0 : PTAP_ESCAPE_BY_CODE;
    __atomic_store_n(&keeping->minded_escapes, minded | PTAP_ESCAPE_BY_FILE, __ATOMIC_SEQ_CST);
    uint8_t escapes = __atomic_load_n(&keeping->escapes, __ATOMIC_SEQ_CST);
    if (minded && (escapes & minded || generated_is_present(supervisor, space, task))) {
        facts_end_keeping(supervisor, process);
        return;
    }
    bool keeps_names = unseen == UNSEEN_NONE && !(escapes & PTAP_ESCAPE_BY_FILE) &&
                       !descriptor_may_have_suffix(task, "/" PTAP_NAME_FILE);
    SHARED_SET(keeping->minded_escapes, minded | (keeps_names ? PTAP_ESCAPE_BY_FILE : 0));
    say_detail(logging_run(supervisor), "process %d may keep its ids%s", process->pid,
               keeps_names ? " and names" : "");
    uint32_t epoch = ++supervisor->keeping_epoch;
    TENANT_EACH (tenant, supervisor, space_tenants(space)) {
        uint32_t *epochs = tenant_process(tenant, process)->keeping.epochs;
        SHARED_SET(epochs[PTAP_KEPT_IDS], epoch);
        SHARED_SET(epochs[PTAP_KEPT_NAME], keeps_names ? epoch : 0);
    }
}

void keeping_review(struct supervisor *supervisor)
{
    VECTOR_EACH (space, &supervisor->spaces) {
        pid_t task = (*space)->loaded ? space_task(*space) : 0;
        const struct thread *thread = task ? thread_find(supervisor, task) : NULL;
        if (thread && thread->process->slot != PTAP_NONE)
            review_process(supervisor, thread->process, task);
    }
}
