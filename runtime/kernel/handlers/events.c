#include "runtime/kernel/handlers/events.h"

#include "runtime/kernel/processes/images.h"
#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/run/machine.h"
#include "runtime/kernel/run/workers.h"

#include <linux/module.h>

static void (*event_observer)(struct ptap_event *event);

void ptap_events_observe(void (*observer)(struct ptap_event *event))
{
    smp_store_release(&event_observer, observer);
}

bool ptap_event_begin(struct ptap_event *event)
{
    if (!ptap_worker_borrow(event))
        return false;
    struct ptap_host_context *host = ptap_host(event->context);
    host->has_registers = event->registers != NULL;
    host->bias = 0;
    host->arguments = event->arguments;
    host->sample = event->sample;
    if (event->access)
        host->access = *event->access;
    host->is_in_kernel =
        event->mode == PTAP_MODE_ATOMIC && !(event->registers && user_mode(event->registers));
    if (event->registers)
        ptap_machine_import(host->registers, event->registers);
    if (event->mode != PTAP_MODE_ATOMIC && ptap_module.needs & PTAP_IMAGE_NEEDS)
        ptap_image_prepare(event);
    return true;
}

void ptap_event_run(struct ptap_event *event, const struct ptap_site *site)
{
    if (!event->is_own &&
        (!ptap_kind_may_fire(&ptap_status, site->kind) || ptap_is_switched_off(site)))
        return;
    ptap_host(event->context)->site = site;
    ptap_machine_call(event->context, site->handler, ptap_worker(event->context));
}

void ptap_event_end(struct ptap_event *event)
{
    void (*observer)(struct ptap_event *) = smp_load_acquire(&event_observer);
    if (event->registers && event->mode != PTAP_MODE_ATOMIC)
        ptap_machine_export(ptap_host(event->context)->registers, event->registers);
    if (observer)
        observer(event);
    if (event->image)
        ptap_image_put(event->image);
    event->image = NULL;
    ptap_worker_return(event);
}

__attribute__((flatten)) void ptap_event_fire_atomic(struct ptap_event *event,
                                                     const struct ptap_site *site)
{
    event->mode = PTAP_MODE_ATOMIC;
    event->task = current;
    if (!ptap_is_running() || !ptap_module.probe_states[site->probe].enabled ||
        !ptap_event_begin(event))
        return;
    ptap_event_run(event, site);
    ptap_event_end(event);
}

unsigned ptap_event_kernel_stack(struct ptap_context *context, uint64_t *frames, unsigned capacity)
{
    const struct ptap_event *event = ptap_event(context);
    struct pt_regs *start = event->callback_frame ?: event->registers;
    unsigned count = 0, own = 0;
    if (event->sample && event->sample->kernel_count) {
        count = min(capacity, event->sample->kernel_count);
        memcpy(frames, event->sample->kernel_frames, count * sizeof *frames);
    } else if (start && !user_mode(start) && capacity) {
        count = ptap_machine_kernel_stack(start, frames, capacity);
    }
    while (event->callback_frame && own < count && within_module(frames[own], THIS_MODULE))
        own++;
    memmove(frames, frames + own, (count - own) * sizeof *frames);
    return count - own;
}

long ptap_event_call(void (*function)(struct ptap_context *context))
{
    struct ptap_event event = ptap_own_event();
    if (!ptap_event_begin(&event))
        return -ENOMEM;
    ptap_machine_call(event.context, function, ptap_worker(event.context));
    ptap_event_end(&event);
    return 0;
}

bool ptap_event_offer(struct ptap_event *event, const struct ptap_site *site)
{
    if (!ptap_scope_has(site->scope, event->process))
        return true;
    if (!event->context && !ptap_event_begin(event))
        return false;
    ptap_event_run(event, site);
    return true;
}

void ptap_event_fire(struct ptap_event *event, enum ptap_site_kind kind)
{
    if (!(ptap_run.kinds & 1U << kind) || !ptap_kind_may_fire(&ptap_status, kind))
        return;
    PTAP_EACH_SITE(site)
    {
        if (site->kind == kind && !ptap_event_offer(event, site))
            return;
    }
    if (event->context)
        ptap_event_end(event);
}
