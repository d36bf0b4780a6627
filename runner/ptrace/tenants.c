/* The supervisor may stay for months and see many secondaries, so nothing of one is kept. */
#include "runner/ptrace/tenants.h"

#include "runner/joining/reception.h"
#include "runner/patch/object/units.h"
#include "runner/ptrace/bell.h"
#include "runner/ptrace/events/answers.h"
#include "runner/ptrace/events/tracing.h"
#include "runner/ptrace/patching/planning.h"
#include "runner/ptrace/patching/stubs.h"
#include "runner/ptrace/remote/helper.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/spaces.h"
#include "runner/ptrace/stages.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/history.h"
#include "runner/ptrace/threads/records.h"

#include <fcntl.h>
#include <unistd.h>

static unsigned free_number(const struct supervisor *supervisor)
{
    unsigned number = 0;
    while (number < PTAP_MOST_TENANTS && supervisor->tenants[number])
        number++;
    return number;
}

struct tenant *tenant_add(struct supervisor *supervisor, struct session *session, int front)
{
    unsigned number = free_number(supervisor);
    struct tenant *tenant = supervisor->tenants[number] = memory_allocate(sizeof *tenant);
    *tenant = (struct tenant){
        .run = run_create(session, front),
        .supervisor = supervisor,
        .number = number,
        .tag = number ? number + supervisor->secondaries_admitted++ * PTAP_MOST_TENANTS : 0,
        .bit = 1U << number,
        .slot_limit = session->commons.slot_count,
        .helper_events = -1,
        .helper_finishing = -1,
        .openings = -1,
        .execs = -1,
        .armed = memory_allocate(session->module.about.probe_count),
        .addresses = memory_allocate(session->module.about.probe_count * sizeof(uint64_t)),
    };
    tracing_prepare(tenant);
    history_start(logging_run(supervisor));
    return tenant;
}

static void note_secondaries(const struct supervisor *supervisor)
{
    SHARED_SET(supervisor->commons->host->has_secondaries,
               next_tenant(supervisor, ALL_TENANTS, 1) != NULL);
}

void tenants_take_caller(struct supervisor *supervisor)
{
    int channel, commands;
    struct joining_room room = {free_number(supervisor) < PTAP_MOST_TENANTS,
                                !supervisor->tracing_tenant};
    struct session *session = joining_receive(supervisor->listener, room, &channel, &commands);
    if (!session)
        return;
    struct tenant *secondary = tenant_add(supervisor, session, channel);
    supervisor->commons->host->secondaries[secondary->number] = (struct ptap_secondary){
        session->module.marks.run_as_secondary, session->commons.host->threads,
        session->commons.slot_size, secondary->tag};
    note_secondaries(supervisor);
    tenant_open_slots(secondary);
    say_note(&secondary->run, "this run shares the supervisor (pid %d) of another", getpid());
    stages_start(secondary, commands);
}

/* A plan stays if some space has not been able to take its jumps out. */
static void drop_plans(const struct tenant *secondary, struct object *object)
{
    bool *is_kept = memory_allocate(object->plans.count + 1);
    VECTOR_EACH (space, &secondary->supervisor->spaces)
        VECTOR_EACH (mapping, &(*space)->mappings) {
            if (mapping->object != object)
                continue;
            if (!stubs_are_active(mapping, secondary->bit))
                stubs_forget(*space, mapping, secondary->bit, false);
            for (size_t index = 0; index < mapping->stubs.count; index++)
                is_kept[index] |= mapping->stubs.items[index].address != 0;
        }
    object_drop_plans(object, secondary->bit, is_kept);
    free(is_kept);
}

static void forget_everywhere(struct tenant *tenant)
{
    struct supervisor *supervisor = tenant->supervisor;
    VECTOR_EACH (space, &supervisor->spaces) {
        space_end_tenancy(*space, tenant->number);
        VECTOR_EACH (mapping, &(*space)->mappings)
            planning_forget(mapping, tenant->number);
    }
    tracing_forget(tenant);
    VECTOR_EACH (thread, &supervisor->by_slot)
        if (*thread)
            (*thread)->served_by &= ~tenant->bit;
    VECTOR_EACH (object, &supervisor->objects) {
        if (tenant->number && (*object)->matches[tenant->number].is_made)
            drop_plans(tenant, *object);
        object_forget(*object, tenant->number);
    }
    /* The vDSO may have lost its last probe. */
    VECTOR_EACH (space, &supervisor->spaces)
        TENANT_EACH (other, supervisor, space_tenants(*space))
            mappings_publish(other, *space);
}

/* Whoever reads the primary's output waits until nobody has it open. */
static void give_up_inherited(struct supervisor *supervisor)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    VECTOR_EACH (descriptor, &supervisor->inherited)
        if (*descriptor <= STDERR_FILENO)
            dup2(nothing, *descriptor);
        else
            close(*descriptor);
    close(nothing);
    VECTOR_RELEASE(&supervisor->inherited);
}

static void free_secondary(struct tenant *secondary)
{
    struct supervisor *supervisor = secondary->supervisor;
    struct session *session = secondary->run.session;
    supervisor->tenants[secondary->number] = NULL;
    supervisor->commons->host->secondaries[secondary->number].tag = 0;
    note_secondaries(supervisor);
    bell_stop(secondary);
    run_release(&secondary->run);
    joining_release(session);
    table_release(&secondary->escorts_explained);
    table_release(&secondary->call_site_tables);
    VECTOR_RELEASE(&secondary->sightings);
    VECTOR_RELEASE(&secondary->held_execs);
    VECTOR_RELEASE(&secondary->binding_objects);
    VECTOR_RELEASE(&secondary->due_begins);
    VECTOR_RELEASE(&secondary->controls);
    text_release(&secondary->switches);
    free(secondary->armed);
    free(secondary->addresses);
    free(secondary);
}

void tenant_clear_up(struct tenant *tenant)
{
    struct supervisor *supervisor = tenant->supervisor;
    if (tenant->helper_events >= 0)
        helper_end(tenant, NULL);
    helper_dismiss(tenant);
    binding_job_release(&tenant->explanation);
    tenant->binding_objects.count = tenant->due_begins.count = 0;
    while (tenant->controls.count)
        message_release(&tenant->controls.items[--tenant->controls.count]);
    forget_everywhere(tenant);
    history_start(logging_run(supervisor));
    if (tenant->number)
        free_secondary(tenant);
    else
        give_up_inherited(supervisor);
}
