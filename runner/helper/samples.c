/* A stopped thread's samples run in its own context. Late ones borrow that of the begin and end
   probes, which this same thread of the helper runs. */
#include "runner/helper/samples.h"

#include "runner/helper/handlers.h"
#include "runner/helper/sample_batch.h"

#include <string.h>
#include <unistd.h>

enum {
    /* Of a stopped thread's stack. One read of this much saves one for each frame. */
    READ_AHEAD = 16 * 1024,
};

static void fire(const struct session *session, uint32_t slot, struct sample_firing firing)
{
    while (firing.count-- && SHARED_GET(session->commons.status->phase) == PTAP_PHASE_RUNNING)
        handlers_run_site(session, slot, firing.site);
}

static void note_greatest(uint64_t *noted, uint64_t value)
{
    if (value > SHARED_GET(*noted))
        SHARED_SET(*noted, value);
}

/* Returns where the next one starts. */
static const void *run_sample(const struct session *session, const struct message *message,
                              const struct batched_sample *batched,
                              struct ptap_host_context *sampled)
{
    struct ptap_context *context = commons_context(&session->commons, message->number);
    const struct sample_firing *firings = (const void *)(batched + 1);
    const uint64_t *frames = (const void *)(firings + batched->firing_count);
    const uint8_t *copy = (const void *)(frames + batched->kernel_count);
    uint8_t ahead[READ_AHEAD];
    struct ptap_sample sample = {.is_in_kernel = batched->is_in_kernel,
                                 .kernel_count = batched->kernel_count,
                                 .kernel_frames = frames,
                                 .time = batched->time,
                                 .stack = copy,
                                 .stack_address = machine_sp(&batched->machine),
                                 .stack_size = batched->stack_size};
    if (!batched->time && session->module.about.needs & MODULE_TABLE_NEEDS) {
        ssize_t size = pread(message->descriptor, ahead, sizeof ahead, (off_t)sample.stack_address);
        sample.stack = memcpy(ahead, copy, batched->stack_size);
        sample.stack_size = size > batched->stack_size ? size : batched->stack_size;
    }
    machine_export(&batched->machine, 0, false, context);
    ptap_host(context)->sample = &sample;
    for (uint32_t index = 0; index < batched->firing_count; index++)
        fire(session, message->number, firings[index]);
    ptap_host(context)->sample = NULL;
    note_greatest(&sampled->stack_reach, sample.reach);
    note_greatest(&sampled->stack_top, sample.stack_address + sample.reach);
    return copy + batched->stack_size;
}

void samples_run_batch(const struct session *session, const struct message *message)
{
    struct sample_batch *batch = (struct sample_batch *)message->body.bytes;
    struct ptap_context *context = commons_context(&session->commons, message->number);
    struct ptap_thread *thread = ptap_thread(context), own = *thread;
    struct ptap_host_context *sampled = ptap_host(commons_context(&session->commons, batch->slot));
    bool is_late = message->number == SLOT_OWN;
    if (is_late) {
        thread->process = &batch->process;
        thread->pid = batch->process.pid;
        thread->tid = batch->tid;
        memcpy(thread->name, batch->name, sizeof thread->name);
        ptap_host(context)->has_registers = true;
    }
    thread->mode = PTAP_MODE_REMOTE;
    thread->memory = message->descriptor;
    for (const char *next = (const char *)(batch + 1);
         next < message->body.bytes + message->body.length;)
        next = run_sample(session, message, (const struct batched_sample *)next, sampled);
    if (is_late) {
        *thread = own;
        ptap_host(context)->has_registers = false;
    }
}
