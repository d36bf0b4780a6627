/* The kernel chooses the moment of each sample, and stops the thread there while the helper runs
   the handlers. That costs several context switches. So a thread whose handlers have turned out to
   read only the top of its stack is no longer stopped: the kernel copies that much, and the helper
   gets those late samples in batches. If a handler reads beyond the copy, the stops begin again. */
#include "runner/ptrace/remote/samples.h"

#include "runner/helper/sample_batch.h"
#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/helper.h"
#include "runner/ptrace/remote/jobs.h"
#include "runner/ptrace/remote/samplers.h"
#include "runner/ptrace/signals/summons.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/threads/audience.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"

#include <poll.h>
#include <string.h>

#define COLLECTING_TICK MILLISECONDS(40)
#define EAGER_TICK MILLISECONDS(1)

enum {
    STOPS_BEFORE_COPYING = 16,
    LEAST_COPY = 8 * 1024,
    MOST_FOR_ONE_RING = 32 << 20,
    MOST_FOR_ALL_RINGS = 128 << 20,
    FULL_BATCH = CHANNEL_LONGEST_BODY / 2,
    /* The share of its time that the supervisor gives to reading a map that seems unchanged. */
    MAP_READING_SHARE = 2000,
};

#define SAMPLING_SITE_EACH(site, tenant, space)                                                    \
    for (const struct ptap_site *(site) = next_site(tenant, space, NULL); (site);                  \
         (site) = next_site(tenant, space, site))

static const struct ptap_site *next_site(const struct tenant *tenant, const struct space *space,
                                         const struct ptap_site *last)
{
    const struct module *module = tenant->run.module;
    if (!(module->site_kinds & MODULE_KIND(PTAP_SITE_PROFILE)))
        return NULL;
    for (uint32_t index = last ? last - module->sites + 1 : 0; index < module->about.site_count;
         index++)
        if (module->sites[index].kind == PTAP_SITE_PROFILE && site_is_wanted(tenant, space, index))
            return &module->sites[index];
    return NULL;
}

/* What the probes of a space ask of its samplers. */
struct demand {
    uint64_t period; /* the shortest, or 0 */
    bool may_be_late;
};

/* Where the commons is loaded, only a stopped thread can be told from ptap's own code. A
   language keeps its frames outside the stack. */
static struct demand demand_of(const struct supervisor *supervisor, const struct space *space)
{
    struct demand demand = {.may_be_late = !space->loaded};
    if (is_releasing(space) || (space->kind != SPACE_BORN && space->kind != SPACE_ATTACHED))
        return demand;
    TENANT_EACH (tenant, supervisor, space_active(space))
        SAMPLING_SITE_EACH (site, tenant, space) {
            if (!demand.period || (uint64_t)site->parameter < demand.period)
                demand.period = site->parameter;
            const struct ptap_image *image = space->tenancies[tenant->number].image;
            demand.may_be_late &= site->flags & PTAP_SITE_MAY_BE_LATE &&
                                  !custody_shields(tenant, space) &&
                                  !(image && image->has_languages);
        }
    return demand;
}

/* Samples of one thread, on their way to the helpers. */
struct delivery {
    struct supervisor *supervisor;
    struct thread *thread;
    bool is_late;
    bool may_wait; /* for a helper that is behind */
    struct task_status status;
    struct text batches[PTAP_MOST_TENANTS];
};

/* With no commons there is no hook in the loader. Reading the map takes the longer the more
   threads there are, so it is done when the amount of code has changed, and otherwise seldom. */
static void follow_map(struct delivery *delivery)
{
    struct thread *thread = delivery->thread;
    struct space *space = thread->process->space;
    uint64_t start = clock_nanoseconds();
    if (!task_read_status(thread->tid, &delivery->status, NULL) || space->loaded ||
        space->update_due || !is_alive(thread) || thread->phase == PHASE_EXECED ||
        (delivery->status.library_size == space->library_size && start < space->next_map_reading))
        return;
    bool has_changed = mappings_refresh(delivery->supervisor, space);
    space->library_size = delivery->status.library_size;
    space->next_map_reading =
        start + (has_changed ? 0 : MAP_READING_SHARE * (clock_nanoseconds() - start));
}

/* A target that shares the helper's memory must not learn where the kernel is. */
static bool may_know_kernel(const struct tenant *tenant, const struct space *space)
{
    return !custody_distrusts(tenant) ||
           !(space->loaded || tenant->run.module->site_kinds &
                                  (MODULE_CODE_KINDS | MODULE_TRACE_KINDS | MODULE_SYSCALL_KINDS));
}

static void send_batch(struct delivery *delivery, struct tenant *tenant)
{
    struct text *batch = &delivery->batches[tenant->number];
    if (batch->length && delivery->is_late)
        tenant->own_debts +=
            helper_send(tenant, tenant->helper_events,
                        &(struct message){MESSAGE_SAMPLES, SLOT_OWN,
                                          delivery->thread->process->space->memory, *batch});
    else if (batch->length)
        jobs_send_samples(tenant, delivery->thread, *batch);
    if (delivery->is_late)
        text_release(batch);
    *batch = (struct text){0};
}

static bool helpers_keep_up(const struct supervisor *supervisor, const struct space *space)
{
    TENANT_EACH (tenant, supervisor, space_active(space))
        if (tenant->helper_events >= 0 &&
            poll(&(struct pollfd){tenant->helper_events, POLLOUT, 0}, 1, 0) == 0)
            return false;
    return true;
}

static void begin_batch(struct delivery *delivery, struct tenant *tenant)
{
    const struct thread *thread = delivery->thread;
    struct sample_batch batch = {*tenant_process(tenant, thread->process), .tid = thread->tid,
                                 .slot = thread->slot};
    memcpy(batch.name,
           *delivery->status.name ? delivery->status.name : tenant_thread(tenant, thread)->name,
           sizeof batch.name);
    text_add_bytes(&delivery->batches[tenant->number], &batch, sizeof batch);
}

/* Sites with longer periods take a share of the samples. */
static void add_to_batch(struct delivery *delivery, struct tenant *tenant,
                         const struct sample *sample)
{
    const struct thread *thread = delivery->thread;
    const struct space *space = thread->process->space;
    struct text *batch = &delivery->batches[tenant->number];
    uint64_t start = thread->sampler.sampled_time;
    uint64_t end = start + sample->periods * thread->sampler.period;
    VECTOR(struct sample_firing) firings = {0};
    SAMPLING_SITE_EACH (site, tenant, space)
        if (end / site->parameter > start / site->parameter &&
            (!delivery->is_late || site->flags & PTAP_SITE_MAY_BE_LATE))
            VECTOR_PUSH(&firings, {site - tenant->run.module->sites,
                                   end / site->parameter - start / site->parameter});
    if (!firings.count)
        return;
    struct batched_sample batched = {sample->machine,
                                     sample->time,
                                     sample->is_in_kernel,
                                     firings.count,
                                     may_know_kernel(tenant, space) ? sample->kernel_count : 0,
                                     sample->stack_size};
    if (!batch->length)
        begin_batch(delivery, tenant);
    text_add_bytes(batch, &batched, sizeof batched);
    text_add_bytes(batch, firings.items, firings.count * sizeof *firings.items);
    if (sample->kernel_frames)
        text_add_bytes(batch, sample->kernel_frames, batched.kernel_count * sizeof(uint64_t));
    if (sample->stack)
        text_add_bytes(batch, sample->stack, sample->stack_size);
    VECTOR_RELEASE(&firings);
}

/* The C library does block summonses for a moment, as around a clone. The thread then stops a few
   returns later, and the event's small copy of the stack bridges the distance. A sample in the
   vDSO may be in the remainder of a transfer, from which the stop has put the thread back. */
static bool has_just_left(struct thread *thread, const struct sample *sample)
{
    const struct machine *now = thread_machine(thread);
    const struct mapping *mapping =
        mapping_at(thread->process->space, machine_pc(&sample->machine));
    return sample->stack_size && !thread->program.context && mapping && !mapping->object->is_vdso &&
           machine_pc(&sample->machine) != machine_pc(now) &&
           machine_sp(now) - machine_sp(&sample->machine) <= sample->stack_size;
}

/* Time in ptap's own code is not the program's, and there the thread's context is in use. But a
   system call that has been moved to a stub is the program's. */
static bool find_in_program(const struct supervisor *supervisor, struct thread *thread,
                            struct sample *sample)
{
    struct machine *machine = &sample->machine;
    struct origin origin;
    sample->time = 0;
    if (has_just_left(thread, sample))
        return true;
    sample->stack_size = 0;
    *machine = *thread_machine(thread);
    if (!thread->program.context)
        return machine_is_native(machine);
    if (is_leaving(thread) || is_in_handler(supervisor, thread) ||
        module_has_code_at(supervisor->module, machine_pc(machine)))
        return false;
    if (!patches_origin(thread->process->space, machine_pc(machine), &origin))
        return true;
    machine_move(machine, origin.original, machine_sp(machine) + origin.stack);
    return machine_call_number(machine) >= 0;
}

static bool deliver(void *data, const struct sample *taken)
{
    struct delivery *delivery = data;
    struct thread *thread = delivery->thread;
    const struct space *space = thread->process->space;
    struct sample sample = *taken;
    bool has_sent = false;
    if (!delivery->is_late && !find_in_program(delivery->supervisor, thread, &sample))
        return true;
    TENANT_EACH (tenant, delivery->supervisor, space_active(space)) {
        if (jobs_are_wanted(tenant, thread) &&
            !(delivery->is_late && custody_shields(tenant, space)))
            add_to_batch(delivery, tenant, &sample);
        if (delivery->batches[tenant->number].length >= FULL_BATCH) {
            send_batch(delivery, tenant);
            has_sent = true;
        }
    }
    thread->sampler.sampled_time += sample.periods * thread->sampler.period;
    return !has_sent || delivery->may_wait || helpers_keep_up(delivery->supervisor, space);
}

static void end_delivery(struct delivery *delivery)
{
    TENANT_EACH (tenant, delivery->supervisor, ALL_TENANTS)
        send_batch(delivery, tenant);
}

static void collect_late(struct supervisor *supervisor, struct thread *thread, bool may_wait)
{
    struct delivery delivery = {supervisor, thread, .is_late = true, .may_wait = may_wait};
    const struct space *space = thread->process->space;
    if (thread->sampler.kind != SAMPLER_COPIES || perf_ring_is_empty(&thread->sampler.ring) ||
        (!may_wait && !helpers_keep_up(supervisor, space)))
        return;
    follow_map(&delivery);
    uint64_t lost = sampler_read_event(thread, deliver, &delivery);
    end_delivery(&delivery);
    TENANT_EACH (tenant, supervisor, lost ? space_active(space) : 0)
        if (next_site(tenant, space, NULL))
            __atomic_fetch_add(&tenant->run.commons->status->skipped, lost, __ATOMIC_RELAXED);
}

/* A target can write what the helper has noted, and so cut its own stacks short. */
static uint64_t stack_reach(const struct supervisor *supervisor, const struct thread *thread)
{
    uint64_t most = 0;
    TENANT_EACH (tenant, supervisor, space_active(thread->process->space)) {
        uint64_t reach = SHARED_GET(ptap_host(tenant_context(tenant, thread))->stack_reach);
        most = reach > most ? reach : most;
    }
    return most;
}

static void consider_copying(struct supervisor *supervisor, struct thread *thread)
{
    uint64_t reach = stack_reach(supervisor, thread);
    size_t room = MOST_FOR_ALL_RINGS;
    if (reach > SAMPLER_MOST_COPY - LEAST_COPY ||
        !demand_of(supervisor, thread->process->space).may_be_late)
        return;
    VECTOR_EACH (tid, &supervisor->copied) {
        const struct thread *other = thread_find(supervisor, *tid);
        size_t size = other ? other->sampler.ring.size : 0;
        room -= size < room ? size : room;
    }
    if (sampler_start_copying(thread, LEAST_COPY + 2 * reach,
                              room < MOST_FOR_ONE_RING ? room : MOST_FOR_ONE_RING))
        VECTOR_PUSH(&supervisor->copied, thread->tid);
}

void samples_take(struct supervisor *supervisor, struct thread *thread, const siginfo_t *info)
{
    struct delivery delivery = {supervisor, thread, .may_wait = true};
    struct sampler *sampler = &thread->sampler;
    struct sample sample = {0};
    if (info->si_code == SI_TIMER && !sampler_read_timer(thread, info, &sample)) {
        /* A ptap that was killed has left it. */
        VECTOR_PUSH(&thread->process->idle_timers, info->si_timerid);
        thread->interrupt_due = true;
        return;
    }
    if (!sample.periods && (sampler->kind != SAMPLER_EVENT || perf_ring_is_empty(&sampler->ring)))
        return;
    follow_map(&delivery);
    /* An event's ring fills only in one long system call, where the thread still is. */
    if (!sample.periods)
        sample =
            (struct sample){sampler_read_event(thread, deliver, &delivery), .is_in_kernel = true};
    if (sample.periods)
        deliver(&delivery, &sample);
    if (sampler->kind == SAMPLER_EVENT && ++sampler->stops % STOPS_BEFORE_COPYING == 0)
        consider_copying(supervisor, thread);
    end_delivery(&delivery);
}

uint64_t samples_collect(struct supervisor *supervisor, uint64_t now)
{
    struct pids *copied = &supervisor->copied;
    if (!copied->count)
        return UINT64_MAX;
    if (now < supervisor->next_collecting)
        return supervisor->next_collecting;
    bool is_behind = false;
    for (size_t index = copied->count; index-- > 0;) {
        struct thread *thread = thread_find(supervisor, copied->items[index]);
        if (thread && thread->sampler.kind == SAMPLER_COPIES) {
            const struct space *space = thread->process->space;
            bool must_stop = stack_reach(supervisor, thread) > thread->sampler.copy_size ||
                             !demand_of(supervisor, space).may_be_late;
            collect_late(supervisor, thread, false);
            is_behind |= !helpers_keep_up(supervisor, space);
            if (must_stop && perf_ring_is_empty(&thread->sampler.ring))
                sampler_stop_copying(thread);
        }
        if (!thread || thread->sampler.kind != SAMPLER_COPIES)
            VECTOR_DROP(copied, &copied->items[index]);
    }
    return supervisor->next_collecting = now + (is_behind ? EAGER_TICK : COLLECTING_TICK);
}

void samples_end(struct supervisor *supervisor, struct thread *thread)
{
    collect_late(supervisor, thread, true);
    if (thread->stop == STOP_EXIT)
        sampler_note_exit(thread);
    thread_drop_sampler(thread);
    if (thread->phase != PHASE_EXECED)
        return;
    thread->process->idle_timers.count = 0;
    thread->process->summons.signal = 0;
}

static bool is_out_of_date(const struct thread *thread, uint64_t period)
{
    return is_alive(thread) && thread->phase != PHASE_EXECED && thread->slot != SLOT_PASS_THROUGH &&
           thread->sampler.period != period;
}

static void renew(struct injection *injection, struct thread *thread, uint64_t period)
{
    struct supervisor *supervisor = injection->supervisor;
    struct failure failure;
    samples_end(supervisor, thread);
    if (period && !sampler_start(injection, thread, period, &failure) && injection->thread &&
        !task_is_dying(thread->tid))
        TENANT_EACH (tenant, supervisor, space_active(thread->process->space))
            if (next_site(tenant, thread->process->space, NULL))
                say_warning(&tenant->run, "not every thread of process %d is sampled: %s",
                            thread->process->pid, failure.message);
}

bool samples_need_pause(const struct supervisor *supervisor, const struct space *space)
{
    uint64_t period = demand_of(supervisor, space).period;
    VECTOR_EACH (thread, &space->threads)
        if (is_out_of_date(*thread, period))
            return true;
    return false;
}

/* One parked thread makes the calls for all of its process. */
static void update_process(struct supervisor *supervisor, struct thread *parked, uint64_t period)
{
    struct injection injection = {.supervisor = supervisor, .thread = parked};
    struct process *process = parked->process;
    bool is_still = true;
    VECTOR_EACH (thread, &process->space->threads) {
        if ((*thread)->process != process)
            continue;
        if (is_out_of_date(*thread, period) && injection.thread)
            renew(&injection, *thread, period);
        is_still &= is_stopped(*thread) || !is_alive(*thread);
    }
    samplers_tidy(&injection);
    if (is_releasing(process->space) && is_still && !process->idle_timers.count)
        summons_withdraw(&injection);
    inject_end(&injection);
}

void samples_update(struct supervisor *supervisor, struct space *space)
{
    uint64_t period = demand_of(supervisor, space).period;
    const struct process *last = NULL;
    VECTOR_EACH (member, &space->threads) {
        struct thread *thread = *member;
        if (thread->run == THREAD_PARKED && thread->process != last &&
            (period || thread->process->summons.sent)) {
            last = thread->process;
            update_process(supervisor, thread, period);
        }
    }
    VECTOR_EACH (thread, &space->threads)
        (*thread)->interrupt_due |= period && is_out_of_date(*thread, period);
}

void samples_update_thread(struct supervisor *supervisor, struct thread *thread)
{
    struct injection injection = {.supervisor = supervisor, .thread = thread};
    uint64_t period = demand_of(supervisor, thread->process->space).period;
    if (is_leaving(thread))
        return;
    if (is_out_of_date(thread, period))
        renew(&injection, thread, period);
    samplers_tidy(&injection);
    inject_end(&injection);
}
