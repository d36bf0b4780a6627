/* Each event records where its thread was. So an access can be told from one whose summons has come
   late, because the thread had blocked it. */
#include "runner/ptrace/remote/watchpoints.h"

#include "machine/binary/instruction.h"
#include "machine/ptrace/linux.h"
#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/remote/jobs.h"
#include "runner/ptrace/signals/leave.h"
#include "runner/ptrace/signals/summons.h"
#include "runner/ptrace/space/memory.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/threads/dispositions.h"
#include "runner/ptrace/threads/machine_keys.h"
#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"
#include "runner/session/unplaced.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <string.h>
#include <sys/ioctl.h>

enum {
    /* An event stops itself when so many accesses are unread. Each has queued a summons, and the
       kernel sends SIGIO if the queue overflows. */
    MOST_UNREAD = 64,
};

struct access_record {
    struct perf_event_header header;
    uint64_t pc;
};

static bool is_same(const struct watchpoint *one, const struct watchpoint *other)
{
    return one->tag == other->tag && one->site == other->site && one->address == other->address;
}

static struct watchpoint *find(const watchpoint_list *list, const struct watchpoint *wanted)
{
    VECTOR_EACH (watchpoint, list)
        if (is_same(watchpoint, wanted))
            return watchpoint;
    return NULL;
}

/* NULL if its run has gone. */
static struct tenant *owner_of(const struct supervisor *supervisor,
                               const struct watchpoint *watchpoint)
{
    struct tenant *tenant = supervisor->tenants[watchpoint->tag % PTAP_MOST_TENANTS];
    return tenant && tenant->tag == watchpoint->tag ? tenant : NULL;
}

static void list_for(struct tenant *tenant, const struct space *space, watchpoint_list *wanted)
{
    VECTOR_EACH (mapping, &space->mappings) {
        VECTOR_EACH (number, &mapping->object->matches[tenant->number].data_sites) {
            const struct ptap_site *site = &tenant->run.module->sites[*number];
            struct watchpoint watchpoint = {
                tenant->tag, site->spread & PTAP_DATA_READS, site->parameter, *number,
                .address =
                    ptap_watchpoint_address(site, mapping->bias, tenant->addresses[site->probe])};
            if (mapping->is_piece || !scope_has(tenant, site->scope, space, space->owner))
                continue;
            unplaced_strike(&tenant->run, *number);
            if (site_is_wanted(tenant, space, *number) && !find(wanted, &watchpoint))
                VECTOR_PUSH(wanted, watchpoint);
        }
    }
}

static watchpoint_list list_wanted(const struct supervisor *supervisor, const struct space *space)
{
    watchpoint_list wanted = {0};
    if (!is_releasing(space) && (space->kind == SPACE_BORN || space->kind == SPACE_ATTACHED))
        TENANT_EACH (tenant, supervisor, space_active(space) & running_tenants(supervisor))
            if (tenant->run.module->site_kinds & MODULE_KIND(PTAP_SITE_DATA))
                list_for(tenant, space, &wanted);
    return wanted;
}

bool watchpoints_need_pause(const struct supervisor *supervisor, const struct space *space)
{
    watchpoint_list wanted = list_wanted(supervisor, space);
    bool differs = wanted.count != space->watchpoints.count;
    VECTOR_EACH (watchpoint, &wanted)
        differs |= !find(&space->watchpoints, watchpoint);
    VECTOR_RELEASE(&wanted);
    return differs;
}

/* Memory that is not mapped counts as zeros, which is what it will start as. */
static uint64_t read_value(const struct space *space, const struct watchpoint *watchpoint)
{
    uint64_t value = 0;
    return space_read(space, watchpoint->address, &value, watchpoint->length) ? value : 0;
}

static const char *explain(int error)
{
    switch (error) {
    case ENOSPC:
        return "the thread's debug registers are all in use";
    case EINVAL:
        return "that is no address of a process";
    case EAGAIN:
        return "ptap may not send it signals, or its limit on pending signals is too low";
    case ENOMEM:
        return "ptap may lock no more memory, and needs two pages for each thread (see ulimit -l)";
    case EACCES:
    case EPERM:
        return "perf events are not allowed here. They need kernel.perf_event_paranoid to be at "
               "most 2, or root; and in a container, a seccomp profile that has perf_event_open";
    case ENOENT:
    case ENODEV:
    case ENOSYS:
    case EOPNOTSUPP:
        return "this machine or kernel offers no debug registers";
    default:
        return strerror(error);
    }
}

static void refuse(const struct supervisor *supervisor, const struct thread *thread,
                   const struct watchpoint *watchpoint, const char *reason)
{
    struct tenant *tenant = owner_of(supervisor, watchpoint);
    if (tenant && is_running(&tenant->run) && task_goes_on(thread->tid))
        say_error(&tenant->run, "cannot place %s at %#llx in process %d: %s",
                  tenant->run.module->sites[watchpoint->site].point,
                  (unsigned long long)watchpoint->address, thread->process->pid, reason);
}

static bool open_span(struct thread *thread, const struct watchpoint *watchpoint, uint64_t address,
                      unsigned length)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_BREAKPOINT,
        .bp_type = watchpoint->reads ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W,
        .bp_addr = address,
        .bp_len = length,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IP,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    struct span span = {.watchpoint = *watchpoint};
    int event = summons_open_event(&attributes, thread, thread->process->summons.signal);
    if (!perf_ring_open(&span.ring, event, PTAP_PAGE_SIZE)) {
        errno = event < 0 ? errno : ENOMEM;
        return false;
    }
    VECTOR_PUSH(&thread->spans, span);
    return ioctl(event, PERF_EVENT_IOC_REFRESH, MOST_UNREAD) == 0;
}

static bool has_spans(const struct thread *thread, const struct watchpoint *watchpoint)
{
    VECTOR_EACH (span, &thread->spans)
        if (is_same(&span->watchpoint, watchpoint))
            return true;
    return false;
}

static void open_spans(const struct supervisor *supervisor, struct thread *thread,
                       const struct watchpoint *watchpoint)
{
    for (unsigned done = 0, length; done < watchpoint->length; done += length) {
        length = ptap_span_length(watchpoint->address + done, watchpoint->length - done);
        if (!open_span(thread, watchpoint, watchpoint->address + done, length)) {
            refuse(supervisor, thread, watchpoint, explain(errno));
            return;
        }
    }
}

static void close_unwanted(struct thread *thread)
{
    for (size_t index = thread->spans.count; index-- > 0;) {
        struct span *span = &thread->spans.items[index];
        if (find(&thread->process->space->watchpoints, &span->watchpoint))
            continue;
        perf_ring_close(&span->ring);
        VECTOR_DROP(&thread->spans, span);
    }
}

/* Until its process can be summoned, only a thread that can run system calls gets any. */
static void open_wanted(struct supervisor *supervisor, struct thread *thread, bool may_inject)
{
    const watchpoint_list *wanted = &thread->process->space->watchpoints;
    if (!wanted->count || !is_alive(thread) || thread->phase == PHASE_EXECED ||
        thread->slot == SLOT_PASS_THROUGH)
        return;
    if (!thread->process->summons.signal && !may_inject) {
        thread->interrupt_due = true;
        return;
    }
    struct injection injection = {.supervisor = supervisor, .thread = thread};
    struct failure failure;
    bool is_ready = summons_prepare(&injection, &failure);
    inject_end(&injection);
    VECTOR_EACH (watchpoint, wanted)
        if (MACHINE_WATCHES_EARLY && machine_watch_refusal)
            refuse(supervisor, thread, watchpoint, machine_watch_refusal);
        else if (!is_ready)
            refuse(supervisor, thread, watchpoint, failure.message);
        else if (!has_spans(thread, watchpoint))
            open_spans(supervisor, thread, watchpoint);
}

void watchpoints_update(struct supervisor *supervisor, struct space *space)
{
    watchpoint_list wanted = list_wanted(supervisor, space);
    if (!wanted.count && !space->watchpoints.count)
        return;
    VECTOR_EACH (watchpoint, &wanted) {
        const struct watchpoint *known = find(&space->watchpoints, watchpoint);
        watchpoint->value = known ? known->value : read_value(space, watchpoint);
    }
    VECTOR_RELEASE(&space->watchpoints);
    space->watchpoints = wanted;
    VECTOR_EACH (thread, &space->threads) {
        close_unwanted(*thread);
        open_wanted(supervisor, *thread, (*thread)->run == THREAD_PARKED);
    }
}

void watchpoints_update_thread(struct supervisor *supervisor, struct thread *thread)
{
    open_wanted(supervisor, thread, !is_leaving(thread));
}

static bool is_own_code(const struct supervisor *supervisor, const struct space *space, uint64_t pc)
{
    struct inlay_address inlay;
    if (patches_inlay(space, pc, &inlay))
        return inlay_is_entered(&inlay);
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        if (module_has_code_at(tenant->run.module, pc))
            return true;
    return false;
}

/* One instruction may touch two spans of a watchpoint. */
static bool is_noted(const struct thread *thread, const struct watchpoint *watchpoint)
{
    VECTOR_EACH (due, &thread->accesses)
        if (is_same(&due->watchpoint, watchpoint))
            return true;
    return false;
}

static void warn_of_late(struct tenant *tenant, const struct thread *thread,
                         const struct watchpoint *watchpoint)
{
    say_warning(&tenant->run,
                "%s has missed accesses in process %d, which were made with even the C library's "
                "own signals blocked",
                tenant->run.module->sites[watchpoint->site].point, thread->process->pid);
}

/* What a handler does is not the program's. A step runs on past the access, to its own end.
   Returns how many accesses there were. */
static int take_accesses(const struct supervisor *supervisor, struct thread *thread,
                         struct span *span)
{
    bool is_fresh = false, is_late = false;
    uint64_t last_pc = 0;
    int count = 0;
    for (const struct perf_event_header *record; (record = perf_ring_peek(&span->ring));
         perf_ring_pass(&span->ring, record)) {
        if (record->type != PERF_RECORD_SAMPLE)
            continue;
        uint64_t pc = ((const struct access_record *)record)->pc;
        count++;
        if (MACHINE_WATCHES_EARLY && thread_machine(thread))
            machine_note_access(thread, pc);
        if (is_own_code(supervisor, thread->process->space, pc))
            continue;
        uint64_t distance = machine_pc(thread_machine(thread)) - pc;
        /* An early stop comes again for as long as the instruction has not run. */
        is_late |= is_fresh && (pc != last_pc || !MACHINE_WATCHES_EARLY);
        is_fresh = !distance || (MACHINE_WATCHES_EARLY && distance == INSTRUCTION_LEAST_SIZE) ||
                   thread->program.leaving.stage >= LEAVING_STEP;
        last_pc = pc;
        is_late |= !is_fresh;
    }
    const struct space *space = thread->process->space;
    struct watchpoint *watchpoint = find(&space->watchpoints, &span->watchpoint);
    struct tenant *tenant = owner_of(supervisor, &span->watchpoint);
    if (!watchpoint || !tenant)
        return count;
    uint64_t before = watchpoint->value;
    watchpoint->value = read_value(space, watchpoint);
    if (is_late)
        warn_of_late(tenant, thread, watchpoint);
    if (is_fresh && !is_noted(thread, watchpoint))
        VECTOR_PUSH(&thread->accesses, {*watchpoint, before});
    if (MACHINE_WATCHES_EARLY && is_fresh && !is_leaving(thread))
        thread->is_before_access = last_pc == machine_pc(thread_machine(thread));
    return count;
}

/* Some kernels never start a breakpoint event again once it has stopped itself. */
void watchpoints_on_interruption(const struct event *event)
{
    struct thread *thread = event->thread;
    bool has_stopped = false;
    VECTOR_EACH (span, &thread->spans) {
        if (perf_ring_is_empty(&span->ring))
            continue;
        int count = take_accesses(event->supervisor, thread, span);
        has_stopped |= count >= MOST_UNREAD;
        ioctl(span->ring.event, PERF_EVENT_IOC_REFRESH, count);
    }
    if (!has_stopped)
        return;
    thread_drop_spans(thread);
    open_wanted(event->supervisor, thread, false);
}

/* An instruction that a signal's handler comes before stops the thread again afterwards. */
static void make_access(struct supervisor *supervisor, struct thread *thread)
{
    thread->is_before_access = false;
    if (thread->due_signal && signal_effect(thread, thread->due_signal) == SIGNAL_RUNS_HANDLER)
        thread->accesses.count = 0;
    else if (!is_leaving(thread))
        leave_after_one(supervisor, thread);
}

static void read_new_values(struct thread *thread)
{
    const struct space *space = thread->process->space;
    VECTOR_EACH (due, &thread->accesses) {
        struct watchpoint *watchpoint = find(&space->watchpoints, &due->watchpoint);
        due->watchpoint.value = read_value(space, &due->watchpoint);
        if (watchpoint)
            watchpoint->value = due->watchpoint.value;
    }
}

void watchpoints_on_going_on(const struct event *event)
{
    struct thread *thread = event->thread;
    watchpoints_on_interruption(event);
    if (thread->is_before_access && !has_jobs(thread))
        make_access(event->supervisor, thread);
    /* Other jobs have put their own registers in the context. This is asked again after them. */
    if (!thread->accesses.count || has_jobs(thread) || is_leaving(thread) ||
        is_in_handler(event->supervisor, thread))
        return;
    if (MACHINE_WATCHES_EARLY)
        read_new_values(thread);
    VECTOR_EACH (due, &thread->accesses) {
        struct tenant *tenant = owner_of(event->supervisor, &due->watchpoint);
        if (tenant && space_active(thread->process->space) & tenant->bit)
            jobs_fire_access(
                tenant, thread, due->watchpoint.site,
                (struct ptap_access){due->watchpoint.address, due->before, due->watchpoint.value});
    }
    thread->accesses.count = 0;
}
