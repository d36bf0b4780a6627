#include "runtime/kernel/handlers/events.h"

#include "runtime/kernel/processes/images.h"
#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/run/machine.h"
#include "runtime/kernel/run/workers.h"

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
    if (event->registers)
        ptap_machine_import(host->registers, event->registers);
    if (ptap_module.needs & PTAP_IMAGE_NEEDS)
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
