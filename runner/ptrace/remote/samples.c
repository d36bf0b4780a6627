/* The kernel chooses the moment of each sample, and stops the thread there while the helper runs
   the handlers. That costs several context switches. So once a thread's handlers have turned out to
   read only the top of its stack, that much is copied, and the helper gets those late samples in
   batches. A perf event makes the copy with no stop at all; for a timer the supervisor makes it.
   The full stops begin again if a handler reads beyond the copy, or the process maps new code,
   which may be a language's. */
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
/* For the helper to run the last batch before a time limit ends the run. */
#define LAST_BATCH_TIME MILLISECONDS(3)

enum {
    STOPS_BEFORE_COPYING = 16,
    LEAST_COPY = 8 * 1024,
    COPY_MARGIN = 1024,
    MOST_KEPT = 1 << 20,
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
    if (has_changed)
        delivery->supervisor->next_collecting = 0;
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
    if (thread->sampler.kind == SAMPLER_EVENT || !sampler_has_samples(&thread->sampler) ||
        (!may_wait && !helpers_keep_up(supervisor, space)))
        return;
    follow_map(&delivery);
    uint64_t lost = sampler_read(thread, deliver, &delivery);
    end_delivery(&delivery);
    TENANT_EACH (tenant, supervisor, lost ? space_active(space) : 0)
        if (next_site(tenant, space, NULL))
            __atomic_fetch_add(&tenant->run.commons->status->skipped, lost, __ATOMIC_RELAXED);
}

/* How much of a thread's stack its handlers have read: see struct ptap_host_context. */
struct stack_use {
    uint64_t reach, top;
};

/* A target can write what the helper has noted, and so cut its own stacks short. */
static struct stack_use stack_use_of(const struct supervisor *supervisor,
                                     const struct thread *thread)
{
    struct stack_use most = {0};
    TENANT_EACH (tenant, supervisor, space_active(thread->process->space)) {
        const struct ptap_host_context *noted = ptap_host(tenant_context(tenant, thread));
        uint64_t reach = SHARED_GET(noted->stack_reach), top = SHARED_GET(noted->stack_top);
        most.reach = reach > most.reach ? reach : most.reach;
        most.top = top > most.top ? top : most.top;
    }
    return most;
}

static void expect_late_samples(struct supervisor *supervisor, const struct thread *thread)
{
    VECTOR_EACH (tid, &supervisor->copied)
        if (*tid == thread->tid)
            return;
    VECTOR_PUSH(&supervisor->copied, thread->tid);
}

/* For a timer's sample. The thread is stopped, so a stack that has grown gets a longer copy, and
   one that is elsewhere gets the full stop. */
static bool keep_for_later(struct supervisor *supervisor, struct thread *thread,
                           const struct sample *sample)
{
    struct stack_use use = stack_use_of(supervisor, thread);
    const struct machine *machine = thread_machine(thread);
    uint64_t size = use.reach ? use.top - machine_sp(machine) : LEAST_COPY;
    size = size > use.reach ? size : use.reach;
    if (thread->sampler.stops < STOPS_BEFORE_COPYING || thread->sampler.kept.length > MOST_KEPT ||
        size > SAMPLER_MOST_COPY - COPY_MARGIN || thread->program.context ||
        !machine_is_native(machine) || !demand_of(supervisor, thread->process->space).may_be_late ||
        sampler_sees_new_code(thread))
        return false;
    if (!thread->sampler.kept.length)
        expect_late_samples(supervisor, thread);
    sampler_keep(thread, *sample, size + COPY_MARGIN);
    return true;
}

static void consider_copying(struct supervisor *supervisor, struct thread *thread)
{
    uint64_t reach = stack_use_of(supervisor, thread).reach;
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
        expect_late_samples(supervisor, thread);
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
    if (sampler_has_seen_mapping(sampler)) {
        collect_late(supervisor, thread, true);
        sampler_stop_copying(thread);
        return;
    }
    if (sample.periods && keep_for_later(supervisor, thread, &sample))
        return;
    if (!sample.periods && (sampler->kind != SAMPLER_EVENT || perf_ring_is_empty(&sampler->ring)))
        return;
    follow_map(&delivery);
    /* An event's ring fills only in one long system call, where the thread still is. */
    if (!sample.periods)
        sample = (struct sample){sampler_read(thread, deliver, &delivery), .is_in_kernel = true};
    if (sample.periods)
        deliver(&delivery, &sample);
    if (++sampler->stops % STOPS_BEFORE_COPYING == 0 && sampler->kind == SAMPLER_EVENT)
        consider_copying(supervisor, thread);
    end_delivery(&delivery);
}

static bool must_stop_copying(const struct supervisor *supervisor, const struct thread *thread)
{
    const struct sampler *sampler = &thread->sampler;
    return sampler->kind == SAMPLER_COPIES &&
           (stack_use_of(supervisor, thread).reach > sampler->copy_size ||
            !demand_of(supervisor, thread->process->space).may_be_late);
}

static uint64_t next_collecting(const struct supervisor *supervisor, uint64_t now, bool is_behind)
{
    uint64_t next = now + (is_behind ? EAGER_TICK : COLLECTING_TICK);
    TENANT_EACH (tenant, supervisor, running_tenants(supervisor)) {
        uint64_t last = tenant->deadline - LAST_BATCH_TIME;
        next = tenant->stage == TENANT_LIVE && now < last && last < next ? last : next;
    }
    return next;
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
        if (thread) {
            collect_late(supervisor, thread, false);
            is_behind |= !helpers_keep_up(supervisor, thread->process->space);
            if (must_stop_copying(supervisor, thread) && !sampler_has_samples(&thread->sampler))
                sampler_stop_copying(thread);
        }
        if (!thread || (thread->sampler.kind != SAMPLER_COPIES && !thread->sampler.kept.length))
            VECTOR_DROP(copied, &copied->items[index]);
    }
    return supervisor->next_collecting = next_collecting(supervisor, now, is_behind);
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

static void renew(struct sampler_starter *starter, struct thread *thread, uint64_t period)
{
    const struct injection *injection = &starter->injection;
    struct supervisor *supervisor = injection->supervisor;
    struct failure failure;
    samples_end(supervisor, thread);
    if (period && !sampler_start(starter, thread, period, &failure) && injection->thread &&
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
    struct sampler_starter starter = {.injection = {.supervisor = supervisor, .thread = parked}};
    struct process *process = parked->process;
    bool is_still = true;
    VECTOR_EACH (thread, &process->space->threads) {
        if ((*thread)->process != process)
            continue;
        if (is_out_of_date(*thread, period) && starter.injection.thread)
            renew(&starter, *thread, period);
        is_still &= is_stopped(*thread) || !is_alive(*thread);
    }
    samplers_tidy(&starter.injection);
    if (is_releasing(process->space) && is_still && !process->idle_timers.count)
        summons_withdraw(&starter.injection);
    inject_end(&starter.injection);
}

/* Before this ptap makes any, all that send summonses are those of one that was killed. */
static void find_old_timers(struct process *process)
{
    if (!process->has_been_searched && process->space->kind == SPACE_ATTACHED &&
        !process->summons.sent)
        summons_list_timers(process->pid, &process->idle_timers);
    process->has_been_searched = true;
}

void samples_update(struct supervisor *supervisor, struct space *space)
{
    uint64_t period = demand_of(supervisor, space).period;
    const struct process *last = NULL;
    VECTOR_EACH (member, &space->threads) {
        struct thread *thread = *member;
        if (thread->run != THREAD_PARKED || thread->process == last)
            continue;
        find_old_timers(thread->process);
        if (period || thread->process->summons.sent || thread->process->idle_timers.count) {
            last = thread->process;
            update_process(supervisor, thread, period);
        }
    }
    VECTOR_EACH (thread, &space->threads)
        (*thread)->interrupt_due |= period && is_out_of_date(*thread, period);
}

void samples_update_thread(struct supervisor *supervisor, struct thread *thread)
{
    struct sampler_starter starter = {.injection = {.supervisor = supervisor, .thread = thread}};
    uint64_t period = demand_of(supervisor, thread->process->space).period;
    if (is_leaving(thread))
        return;
    if (is_out_of_date(thread, period))
        renew(&starter, thread, period);
    samplers_tidy(&starter.injection);
    inject_end(&starter.injection);
}
