/* The supervisor's side of the helper. Where a thread cannot run a handler itself, at its birth and
   death and at system calls, the helper runs it on that thread's context while the thread waits. */
#include "runner/supervisor/parts.h"
#include "support/clock.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* The kernel's results for a call that is to start again. */
    FIRST_RESTART = -516,
    LAST_RESTART = -512,
};

bool helper_start(struct supervisor *supervisor, int commands, pid_t model)
{
    int events[2], finishing[2];
    if (!channel_open(events) || !channel_open(finishing) || (supervisor->helper = fork()) < 0)
        return false;
    if (supervisor->helper == 0)
        helper_main(supervisor->session,
                    (struct helper_channels){events[1], finishing[1], commands}, model);
    close(events[1]);
    close(finishing[1]);
    close(commands);
    supervisor->helper_events = events[0];
    supervisor->helper_finishing = finishing[0];
    return true;
}

void helper_ask(struct supervisor *supervisor, enum message_kind kind)
{
    helper_ask_for(supervisor, &(struct message){kind, SLOT_OWN, .descriptor = -1});
}

void helper_ask_for(struct supervisor *supervisor, const struct message *request)
{
    supervisor->helper_busy = channel_send(supervisor->helper_events, request, true);
    while (supervisor->helper_busy && supervisor->front >= 0)
        events_wait(supervisor, clock_nanoseconds() + MILLISECONDS(100));
}

static void on_job_done(struct supervisor *supervisor, struct thread *thread)
{
    if (--thread->jobs)
        return;
    struct ptap_thread *shared = shared_thread(supervisor, thread);
    if (thread->stopped && shared->syscall_number >= 0)
        machine_import(thread_change(thread), commons_context(supervisor->commons, thread->slot));
    shared->place = PTAP_PLACE_TARGET;
    shared->syscall_number = -1;
    if (SHARED_GET(supervisor->commons->host->arm_wanted)) {
        struct space *space = thread->process->space;
        supervisor->rung = space->pausing = space->update_due = true;
    }
    if (thread->exit_stage != EXIT_NOT_YET)
        exit_advance(supervisor, thread);
    if (thread->gone)
        thread_forget(supervisor, thread);
    else if (thread->exec_due)
        exec_advance(supervisor, thread);
    else if (thread->resume_due)
        thread_resume(supervisor, thread, thread->due_signal);
}

static void on_helper_lost(struct supervisor *supervisor)
{
    close(supervisor->helper_events);
    close(supervisor->helper_finishing);
    supervisor->helper_events = supervisor->helper_finishing = -1;
    supervisor->helper_busy = false;
    say_error(supervisor, "the process that runs begin, end and timer handlers has died");
    for (size_t slot = 0; slot < SLOT_FIRST_FREE; slot++)
        commons_free_locks(supervisor->commons, supervisor->module, slot);
    for (size_t slot = 0; slot < supervisor->by_slot.count; slot++) {
        struct thread *thread = supervisor->by_slot.items[slot];
        if (thread && thread->jobs) {
            commons_free_locks(supervisor->commons, supervisor->module, slot);
            thread->jobs = 1;
            on_job_done(supervisor, thread);
        }
    }
}

void helper_on_readable(struct supervisor *supervisor, int channel)
{
    struct message message;
    if (!channel_receive(channel, &message)) {
        on_helper_lost(supervisor);
        return;
    }
    struct thread *thread = message.number < supervisor->by_slot.count
                                ? supervisor->by_slot.items[message.number]
                                : NULL;
    if (message.kind == MESSAGE_ERROR)
        say_error(supervisor, "%s", text_string(&message.body));
    else if (message.number == SLOT_OWN)
        supervisor->helper_busy = false;
    else if (thread && thread->jobs)
        on_job_done(supervisor, thread);
    message_release(&message);
}

static void submit(struct supervisor *supervisor, struct thread *thread, enum message_kind kind,
                   struct text body)
{
    struct message message = {kind, thread->slot, thread->process->space->memory, body};
    int channel = kind == MESSAGE_FINISH ? supervisor->helper_finishing : supervisor->helper_events;
    thread->jobs += channel_send(channel, &message, true);
    text_release(&body);
}

static void prepare_context(struct supervisor *supervisor, struct thread *thread, bool is_syscall)
{
    uint32_t needs = supervisor->module->about.needs;
    struct ptap_context *context = commons_context(supervisor->commons, thread->slot);
    struct space *space = thread->process->space;
    if (thread->jobs || !thread->stopped)
        return;
    machine_export(thread_machine(thread), thread->tid, needs & PTAP_NEEDS_VECTORS, context);
    ptap_thread(context)->syscall_number =
        is_syscall ? machine_call_number(thread_machine(thread)) : -1;
    if (thread->exec_due)
        return;
    if (needs & PTAP_NEEDS_EXECNAME)
        task_read_name(thread->tid, ptap_thread(context)->name);
    /* With the commons loaded the loader's hook sees to this. */
    if (!space->loaded && !space->update_due && (space->map_changed || !is_syscall) &&
        needs & MODULE_TABLE_NEEDS)
        mappings_refresh(supervisor, space);
}

void remote_fire(struct supervisor *supervisor, struct thread *thread, enum ptap_site_kind kind)
{
    const struct module *module = supervisor->module;
    const struct process *process = thread->process;
    if (!(module->site_kinds & MODULE_KIND(kind)) || thread->slot == SLOT_PASS_THROUGH ||
        !is_running(supervisor) || process->space->released || process->space->release_due)
        return;
    struct text sites = {0};
    for (uint32_t index = 0; index < module->about.site_count; index++)
        if (module->sites[index].kind == kind &&
            (kind != PTAP_SITE_PROFILE || sample_is_for(supervisor, thread, index)) &&
            scope_has(supervisor, module->sites[index].scope, process->space, process->pid))
            text_add_bytes(&sites, &index, sizeof index);
    if (!sites.length)
        return;
    prepare_context(supervisor, thread, MODULE_KIND(kind) & MODULE_SYSCALL_KINDS);
    submit(supervisor, thread, MESSAGE_EVENT, sites);
}

void remote_begin(struct supervisor *supervisor, struct thread *thread)
{
    if (!thread->begin_due || thread->process->space->launching)
        return;
    thread->begin_due = false;
    remote_fire(supervisor, thread,
                thread->tid == thread->process->pid ? PTAP_SITE_PROCESS_BEGIN
                                                    : PTAP_SITE_THREAD_BEGIN);
}

/* When one thread calls exit, the others die wherever they are, perhaps halfway through changing a
   map. The module and the handler's stack are the helper's too, so it can take over from there. */
void remote_finish(struct supervisor *supervisor, struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    const struct ptap_landmarks *marks = &supervisor->module->marks;
    uint64_t pc = machine_pc(machine);
    /* In the trampoline or the vDSO it is in the middle of nothing. */
    if (pc - supervisor->module->base >= supervisor->module->code_size ||
        (pc >= (uint64_t)marks->first && pc < (uint64_t)marks->end))
        return;
    struct text registers = {0};
    text_add_bytes(&registers, machine, sizeof *machine);
    submit(supervisor, thread, MESSAGE_FINISH, registers);
}

void remote_on_syscall(struct supervisor *supervisor, struct thread *thread, bool entering)
{
    struct space *space = thread->process->space;
    const struct machine *machine = thread_machine(thread);
    long result = machine_call_result(machine), number = machine_call_number(machine);
    bool repeated = thread->repeats_call;
    /* A call that only the supervisor's interrupt cut short is one call to the script. */
    thread->repeats_call =
        !entering && thread->interrupted && result >= FIRST_RESTART && result <= LAST_RESTART;
    thread->interrupted = false;
    if (!entering && (number == SYS_munmap ||
                      (number == SYS_mmap && machine_call_argument(machine, 2) & PROT_EXEC)))
        space->map_changed = true;
    if (space->traces_syscalls && !thread->repeats_call && !(entering && repeated) &&
        machine_is_native(machine))
        remote_fire(supervisor, thread, entering ? PTAP_SITE_SYSCALL : PTAP_SITE_SYSCALL_RETURN);
}
