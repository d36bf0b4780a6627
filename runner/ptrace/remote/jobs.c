/* A job is a message to the helper, with the thread's slot and memory. The thread's registers are
   copied to its context before the first job, and back after the last. */
#include "runner/ptrace/remote/jobs.h"

#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/helper.h"
#include "runner/ptrace/signals/leave.h"
#include "runner/ptrace/space/mappings.h"
#include "runner/ptrace/space/scopes.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/proc/usage.h"

#include <fcntl.h>
#include <stdio.h>

/* After an exec the file would be that of the new program, which may be privileged. */
static int open_memory_to_read(const struct thread *thread)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", thread->tid);
    return is_stopped(thread) && thread->phase != PHASE_EXECED ? open(path, O_RDONLY | O_CLOEXEC)
                                                               : -1;
}

static void submit(struct tenant *tenant, struct thread *thread, enum message_kind kind,
                   struct text body)
{
    const struct space *space = thread->process->space;
    bool is_shielded = custody_shields(tenant, space);
    struct message message = {kind, thread->slot,
                              is_shielded ? open_memory_to_read(thread) : space->memory, body};
    int channel = kind == MESSAGE_FINISH ? tenant->helper_finishing : tenant->helper_events;
    bool is_sent = helper_send(tenant, channel, &message);
    thread->jobs_of[tenant->number] += is_sent;
    thread->served_by |= is_sent ? tenant->bit : 0;
    message.descriptor = is_shielded ? message.descriptor : -1;
    message_release(&message);
}

/* `knows_map` says that `map_changed` can be trusted. With a `call`, the probe is then on that. */
static void prepare_context(struct tenant *tenant, struct thread *thread, long call, bool knows_map)
{
    uint32_t needs = tenant->run.module->about.needs;
    struct ptap_context *context = commons_context(tenant->run.commons, thread->slot);
    struct space *space = thread->process->space;
    struct task_status status;
    if (thread->jobs_of[tenant->number] || !is_stopped(thread))
        return;
    /* After an exec the registers may be those of a privileged program. */
    if (thread->phase == PHASE_EXECED &&
        !(task_read_status(thread->tid, &status, NULL) &&
          credentials_match(&tenant->supervisor->served, thread->tid, &status, NULL)))
        return;
    struct machine machine = *thread_machine(thread);
    /* A tenant's first pause may find the thread in another's handler. */
    if (stack_owner(tenant->supervisor, thread)) {
        struct ptap_context *saved = commons_context(tenant->supervisor->commons, thread->slot);
        machine_import(&machine, saved);
        machine_move(&machine, ptap_host(saved)->registers[PTAP_PC],
                     ptap_host(saved)->registers[PTAP_SP]);
    }
    /* Only a handler of a system call may change the registers, and so must see the true ones. */
    if (call < 0 || !knows_map)
        leave_find_place(tenant->supervisor, thread, &machine);
    machine_export(&machine, thread->tid, needs & PTAP_NEEDS_VECTORS, context);
    ptap_thread(context)->syscall_number = call;
    ptap_host(context)->call_orders.cannot_skip = !space->loaded && thread->process->filtering.any;
    ptap_host(context)->call_orders.come_late = thread->stop != STOP_CALL_ENTRY;
    if (thread->phase == PHASE_EXECED)
        return;
    if (needs & PTAP_NEEDS_CPU_TIME)
        ptap_host(context)->remote_cpu_time = usage_cpu_time(thread->tid);
    if (needs & PTAP_NEEDS_EXECNAME)
        task_read_name(thread->tid, ptap_thread(context)->name);
    /* With the commons loaded the loader's hook sees to this. */
    if (!space->loaded && !space->update_due && (space->map_changed || !knows_map) &&
        needs & MODULE_TABLE_NEEDS)
        mappings_refresh(tenant->supervisor, space);
}

static bool is_served(const struct tenant *tenant, const struct thread *thread)
{
    return tenant_slot(tenant, thread) != SLOT_PASS_THROUGH &&
           !is_releasing(thread->process->space) && !is_excluded(tenant, thread->process->pid);
}

bool jobs_are_wanted(const struct tenant *tenant, const struct thread *thread)
{
    return is_running(&tenant->run) && is_served(tenant, thread);
}

/* `call` is the number of the system call, or -1. */
static void fire(struct tenant *tenant, struct thread *thread, enum ptap_site_kind kind, long call)
{
    const struct module *module = tenant->run.module;
    const struct process *process = thread->process;
    if (!(module->site_kinds & MODULE_KIND(kind)) || !is_served(tenant, thread) ||
        !(kind == PTAP_SITE_THREAD_FINAL ? tenant_takes_finals(tenant) : is_running(&tenant->run)))
        return;
    struct text sites = {0};
    for (uint32_t index = 0; index < module->about.site_count; index++)
        if (module->sites[index].kind == kind &&
            (!(module->sites[index].flags & PTAP_SITE_ONE_CALL) ||
             module->sites[index].parameter == call) &&
            scope_has(tenant, module->sites[index].scope, process->space, process->pid))
            text_add_bytes(&sites, &index, sizeof index);
    if (!sites.length)
        return;
    bool is_in_call = ptap_kind_finds_call(kind);
    struct task_status status;
    if (is_in_call && task_read_status(thread->tid, &status, NULL))
        tenant_thread(tenant, thread)->inner_tid = status.inner_tid;
    prepare_context(tenant, thread, call, call >= 0 && !is_in_call);
    /* A call that is under way may have a result already, in the place of its first argument. */
    uint64_t *registers = ptap_host(tenant_context(tenant, thread))->registers;
    if (call >= 0 && kind != PTAP_SITE_SYSCALL_RETURN && !thread->jobs_of[tenant->number])
        registers[PTAP_CALL_FIRST_ARGUMENT] = registers[PTAP_CALL_KEPT_ARGUMENT];
    submit(tenant, thread, MESSAGE_EVENT, sites);
}

void jobs_fire(struct supervisor *supervisor, tenant_set tenants, struct thread *thread,
               enum ptap_site_kind kind)
{
    jobs_fire_call(supervisor, tenants, thread, kind, -1);
}

void jobs_fire_call(struct supervisor *supervisor, tenant_set tenants, struct thread *thread,
                    enum ptap_site_kind kind, long number)
{
    TENANT_EACH (tenant, supervisor, tenants & space_tenants(thread->process->space))
        fire(tenant, thread, kind, number);
}

void jobs_send_samples(struct tenant *tenant, struct thread *thread, struct text batch)
{
    prepare_context(tenant, thread, -1, true);
    submit(tenant, thread, MESSAGE_SAMPLES, batch);
}

void jobs_fire_access(struct tenant *tenant, struct thread *thread, uint32_t site,
                      struct ptap_access access)
{
    struct text body = {0};
    if (!jobs_are_wanted(tenant, thread))
        return;
    text_add_bytes(&body, &(struct access_event){access, site}, sizeof(struct access_event));
    prepare_context(tenant, thread, -1, false);
    submit(tenant, thread, MESSAGE_ACCESS, body);
}

void jobs_seal(struct tenant *tenant, struct thread *thread)
{
    if (tenant_slot(tenant, thread) != SLOT_PASS_THROUGH)
        submit(tenant, thread, MESSAGE_SEAL, (struct text){0});
}

/* When one thread calls exit, the others die wherever they are, perhaps halfway through changing a
   map. The module and the handler's stack are the helper's too, so it can take over from there. */
void jobs_finish_handler(struct supervisor *supervisor, struct thread *thread)
{
    struct tenant *tenant = stack_owner(supervisor, thread) ?: primary_of(supervisor);
    const struct machine *machine = thread_machine(thread);
    const struct ptap_landmarks *marks = &tenant->run.module->marks;
    uint64_t pc = machine_pc(machine);
    /* A thread that died in the trampoline or the vDSO has left no change half made. */
    if (!module_has_code_at(tenant->run.module, pc) ||
        (pc >= (uint64_t)marks->step_end && pc < (uint64_t)marks->end))
        return;
    struct text registers = {0};
    text_add_bytes(&registers, machine, sizeof *machine);
    submit(tenant, thread, MESSAGE_FINISH, registers);
}
