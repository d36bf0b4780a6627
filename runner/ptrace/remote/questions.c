/* Any target can forge a question, so the answers hold only what it could find out by itself. */
#include "runner/ptrace/remote/questions.h"

#include "runner/ptrace/remote/custody.h"
#include "support/proc/descriptor.h"
#include "support/proc/usage.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

bool questions_include(uint32_t request)
{
    return request == PTAP_REQUEST_USAGE || request == PTAP_REQUEST_NAME ||
           request == PTAP_REQUEST_RAISE || request == PTAP_REQUEST_DESCRIPTOR;
}

/* `asker` is NULL for the helper's own handlers. */
static bool may_know(const struct tenant *tenant, const struct thread *asker, pid_t task)
{
    VECTOR_EACH (thread, &tenant->supervisor->threads)
        if (((*thread)->tid == task || (*thread)->process->pid == task) &&
            (*thread)->process->space->kind != SPACE_ESCORTED)
            return true;
    /* The first target has been let go by the time of the end probes. To those, and to timers, the
       current process is the front end. */
    return (!asker || asker->jobs_of[tenant->number]) &&
           (task == tenant->supervisor->served.status.pid || task == tenant->run.target ||
            task == tenant->run.session->front || custody_shows_all_tasks(tenant));
}

static bool answer_descriptor(const struct tenant *tenant, const struct thread *asker,
                              struct ptap_thread *shared, uint64_t question)
{
    struct ptap_descriptor found = {0};
    uint64_t offset = question >> 32;
    if (!asker || offset + sizeof found > tenant->run.session->module.about.context_size ||
        !descriptor_describe(asker->process->pid, asker->tid, (int)question, &found))
        return false;
    memcpy((char *)(shared + 1) + offset, &found, sizeof found);
    return true;
}

static uint32_t answer_for(const struct tenant *tenant, const struct thread *asker,
                           uint32_t request, struct ptap_thread *shared)
{
    uint64_t question = SHARED_GET(shared->request_address);
    if (request == PTAP_REQUEST_RAISE)
        return asker && asker->jobs_of[tenant->number] && !is_gone(asker) &&
               !custody_shields(tenant, asker->process->space) &&
               syscall(SYS_tgkill, asker->process->pid, asker->tid, (int)question) == 0;
    if (request == PTAP_REQUEST_DESCRIPTOR)
        return answer_descriptor(tenant, asker, shared, question);
    if (request == PTAP_REQUEST_NAME)
        return may_know(tenant, asker, (pid_t)question) &&
               task_read_name((pid_t)question, shared->other_name);
    pid_t task = (pid_t)(question / PTAP_USAGES);
    if (!may_know(tenant, asker, task))
        return false;
    SHARED_SET(shared->request_address, usage_read(task, question % PTAP_USAGES));
    return true;
}

void questions_serve(struct tenant *tenant)
{
    uint32_t bell = SHARED_GET(tenant->run.commons->host->bell);
    if (bell == tenant->rings_heard)
        return;
    tenant->rings_heard = bell;
    ASKER_EACH (slot, tenant) {
        const struct thread *asker =
            slot >= SLOT_FIRST_FREE ? tenant->supervisor->by_slot.items[slot] : NULL;
        struct ptap_thread *shared = ptap_thread(commons_context(tenant->run.commons, slot));
        uint32_t request = SHARED_GET(shared->request);
        if (!questions_include(request) || (!asker && slot >= SLOT_FIRST_FREE))
            continue;
        shared->answer = answer_for(tenant, asker, request, shared);
        SHARED_SET(shared->request, PTAP_REQUEST_NONE);
        commons_wake(&shared->request);
    }
}
