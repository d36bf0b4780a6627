/* The other ends of the supervisor's channels: a helper that answers late, and a front end. */
#include "runner/ptrace/remote/helper.h"

#include "testsuite/simulation/model.h"

#include <fcntl.h>
#include <string.h>

struct job {
    int channel;
    uint32_t slot;
    struct model_task *task; /* or NULL */
    uint64_t due_time;
    bool is_done;
};

static VECTOR(struct job) jobs;

bool helper_start(struct tenant *tenant, int commands)
{
    (void)commands;
    model.supervisor = tenant->supervisor;
    tenant->custody = memory_allocate(1);
    tenant->helper_events = open("/dev/null", O_RDWR);
    tenant->helper_finishing = open("/dev/null", O_RDWR);
    return true;
}

static void note_probe(struct model_task *task, const struct message *message)
{
    uint32_t site;
    memcpy(&site, message->body.bytes, sizeof site);
    unsigned kind = model.session.module.sites[site].kind;
    model_log("%d fires a probe of kind %u", task->tid, kind);
    if (kind != PTAP_SITE_PROCESS_BEGIN && kind != PTAP_SITE_THREAD_BEGIN)
        return;
    model_require(!task->has_begin_probe, task->tid, "a thread begins once in each program");
    task->has_begin_probe = true;
}

bool helper_send(struct tenant *tenant, int channel, const struct message *message)
{
    const struct thread *thread = message->number >= SLOT_FIRST_FREE
                                      ? tenant->supervisor->by_slot.items[message->number]
                                      : NULL;
    struct model_task *task = thread && is_stopped(thread) ? model_find(thread->tid) : NULL;
    if (task && task->has_replaced_leader)
        task = NULL;
    if (task && message->kind == MESSAGE_EVENT)
        note_probe(task, message);
    if (task)
        task->jobs++;
    uint64_t delay = MILLISECONDS(model_choose(model_choose(64) ? 2 : 300));
    VECTOR_PUSH(&jobs, {channel, message->number, task, model.now + delay, false});
    tenant->helper_debts++;
    return true;
}

static struct job *first_job(int channel)
{
    VECTOR_EACH (job, &jobs)
        if (job->channel == channel)
            return job;
    return NULL;
}

void model_helper_step(void)
{
    VECTOR_EACH (job, &jobs) {
        if (job->is_done || model.now < job->due_time)
            continue;
        job->is_done = true;
        if (job->task)
            job->task->jobs--;
        if (job->task && !model.is_calm && !model_choose(16))
            script_arm();
    }
}

bool model_helper_has_answer(int channel)
{
    const struct job *job = first_job(channel);
    return job && job->is_done;
}

bool channel_receive(int channel, struct message *message)
{
    struct job *job = first_job(channel);
    *message = (struct message){job ? MESSAGE_DONE : MESSAGE_STOP, job ? job->slot : 0, -1, {0}};
    if (job)
        memmove(job, job + 1, (jobs.items + --jobs.count - job) * sizeof *job);
    return true;
}

/* Of the supervisor's warnings and errors, the model can give cause only for these. */
static bool has_cause(const char *complaint)
{
    static const char *const causes[] = {
        "has gone",
        "caught late",
        "has outlasted the patience of an attach",
        "has become another user's",
        "its creator did not report it",
        "has called exec in a thread that was not traced",
        "its fork was stuck",
        "is stuck in making a thread or process",
        "it shares its memory with",
    };
    for (size_t index = 0; index < COUNT_OF(causes); index++)
        if (strstr(complaint, causes[index]))
            return true;
    return false;
}

bool channel_send(int channel, const struct message *message, bool wait)
{
    const char *text = text_string(&message->body);
    (void)channel, (void)wait;
    model_log("    ptap: %s", text);
    if (message->kind == MESSAGE_WARNING || message->kind == MESSAGE_ERROR)
        model_require(has_cause(text), 0, text);
    return true;
}
