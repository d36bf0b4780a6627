/* The supervisor's side of the helper. Where a thread cannot run a handler itself, at its birth and
   death and at system calls, the helper runs it on that thread's context while the thread waits. */
#include "runner/helper/commands.h"
#include "runner/helper/helper.h"
#include "runner/ptrace/parts.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/questions.h"
#include "support/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool fork_helper(struct supervisor *supervisor)
{
    int events[2], finishing[2];
    if (!channel_open(events) || !channel_open(finishing) || (supervisor->helper = fork()) < 0)
        return false;
    if (supervisor->helper == 0)
        helper_main(supervisor->run.session, (struct helper_channels){events[1], finishing[1]},
                    &supervisor->served, custody_wants_seal(supervisor));
    /* A send must not wait for ever. */
    setsockopt(events[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){1, 0}, sizeof(struct timeval));
    setsockopt(finishing[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){1, 0},
               sizeof(struct timeval));
    close(events[1]);
    close(finishing[1]);
    supervisor->helper_events = events[0];
    supervisor->helper_finishing = finishing[0];
    return true;
}

bool helper_start(struct supervisor *supervisor, int commands)
{
    pid_t starter = supervisor->run.module->about.needs & PTAP_NEEDS_SYSTEM ? fork() : getpid();
    if (starter == 0)
        commands_main(supervisor->run.session, commands, &supervisor->served);
    close(commands);
    custody_start(supervisor);
    if (starter < 0 || !fork_helper(supervisor))
        return false;
    uid_t user = supervisor->served.status.uids[0];
    if (user != getuid())
        outbox_add(&supervisor->run, (struct message){MESSAGE_USER, user, .descriptor = -1});
    return true;
}

/* The front end has the output's descriptor, but a pipe can be opened again to ask. */
static bool is_output_stalled(const struct runner_options *options)
{
    struct stat file;
    if (poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, 0) == 0)
        return true;
    if (!options->output_path || stat(options->output_path, &file) != 0 || !S_ISFIFO(file.st_mode))
        return false;
    int output = open(options->output_path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (output < 0)
        return false;
    bool is_stalled = poll(&(struct pollfd){output, POLLOUT, 0}, 1, 0) == 0;
    close(output);
    return is_stalled;
}

/* A target that has ptap's own rights could as well stop the supervisor, so then there is no limit.
   Nor does time count in which the helper may be waiting for the output to be read. */
static bool is_helper_overdue(struct supervisor *supervisor)
{
    uint64_t now = clock_nanoseconds();
    if (!supervisor->helper_debts || !custody_distrusts(supervisor) ||
        now + supervisor->patience / 2 < supervisor->helper_deadline)
        return false;
    if (is_output_stalled(supervisor->run.options))
        supervisor->helper_deadline = now + supervisor->patience;
    return now > supervisor->helper_deadline;
}

/* It may be waiting for an answer, or be frozen with the target. */
static void attend_to_helper(struct supervisor *supervisor)
{
    questions_serve(supervisor);
    custody_place_helper(supervisor);
}

/* False if the helper has gone. One that is overdue owes an answer all the same. */
static bool send_to_helper(struct supervisor *supervisor, int channel,
                           const struct message *message)
{
    bool sent;
    if (!supervisor->helper_debts++)
        supervisor->helper_deadline = clock_nanoseconds() + supervisor->patience;
    while (!(sent = channel_send(channel, message, true)) && errno == EAGAIN) {
        attend_to_helper(supervisor);
        if (is_helper_overdue(supervisor))
            return true;
    }
    supervisor->helper_debts -= !sent;
    return sent;
}

/* The script's state is all in the commons, so a new helper can run the end probes. Whether the old
   one has just been killed shows only in its not answering. */
static void make_sure_of_helper(struct supervisor *supervisor)
{
    custody_place_helper(supervisor);
    helper_ask_for(supervisor, &(struct message){MESSAGE_DONE, SLOT_OWN, .descriptor = -1});
    if (custody_has_lost_helper(supervisor) && !fork_helper(supervisor))
        say_error(&supervisor->run, "cannot run the end probes: %s", strerror(errno));
}

void helper_ask(struct supervisor *supervisor, enum message_kind kind)
{
    if (kind == MESSAGE_END)
        make_sure_of_helper(supervisor);
    helper_ask_for(supervisor, &(struct message){kind, SLOT_OWN, .descriptor = -1});
}

/* If it has gone, this waits until that has been dealt with. */
void helper_ask_for(struct supervisor *supervisor, const struct message *request)
{
    supervisor->helper_busy = send_to_helper(supervisor, supervisor->helper_events, request) ||
                              errno == EPIPE || errno == ECONNRESET;
    while (supervisor->helper_busy && supervisor->run.front >= 0)
        events_wait(supervisor, clock_nanoseconds() + MILLISECONDS(100));
}

static void take_registers(struct supervisor *supervisor, struct thread *thread)
{
    struct machine changed = *thread_machine(thread);
    machine_import(&changed, commons_context(supervisor->run.commons, thread->slot));
    if (!custody_shields(supervisor, thread->process->space))
        *thread_change(thread) = changed;
    else if (memcmp(&changed.registers, &thread->machine.registers, sizeof changed.registers) != 0)
        say_warning(&supervisor->run,
                    "a handler may not change the registers of process %d: a more confined process "
                    "shares the script's memory",
                    thread->process->pid);
}

static void on_job_done(struct supervisor *supervisor, struct thread *thread)
{
    if (--thread->jobs)
        return;
    struct ptap_thread *shared = shared_thread(supervisor, thread);
    /* After an exec the registers would go to a new program, which may be privileged. */
    if (thread->stopped && !thread->exec_due && shared->syscall_number >= 0)
        take_registers(supervisor, thread);
    shared->mode = PTAP_MODE_TARGET;
    shared->syscall_number = -1;
    if (SHARED_GET(supervisor->run.commons->host->arm_wanted)) {
        struct space *space = thread->process->space;
        supervisor->rung = space->pausing = space->update_due = true;
    }
    /* A pause may have put it in a stub, where no signal handler must find it. */
    if (thread->stopped && thread->resume_due && thread->due_signal)
        leave_if_at_rest(supervisor, thread);
    if (thread->exit_stage != EXIT_NOT_YET)
        exit_advance(supervisor, thread);
    if (thread->gone)
        thread_forget(supervisor, thread);
    else if (thread->exec_due)
        exec_advance(supervisor, thread);
    else if (thread->resume_due)
        thread_resume(supervisor, thread, thread->due_signal);
}

/* With no reason, the run ends without an error. */
static void on_helper_lost(struct supervisor *supervisor, const char *reason)
{
    close(supervisor->helper_events);
    close(supervisor->helper_finishing);
    supervisor->helper_events = supervisor->helper_finishing = -1;
    supervisor->helper_busy = false;
    supervisor->helper_debts = 0;
    if (reason)
        say_error(&supervisor->run, "%s", reason);
    stop_running(&supervisor->run);
    for (size_t slot = 0; slot < SLOT_FIRST_FREE; slot++)
        commons_free_locks(supervisor->run.commons, supervisor->run.module, slot);
    for (size_t slot = 0; slot < supervisor->by_slot.count; slot++) {
        struct thread *thread = supervisor->by_slot.items[slot];
        if (thread && thread->jobs) {
            commons_free_locks(supervisor->run.commons, supervisor->run.module, slot);
            thread->jobs = 1;
            on_job_done(supervisor, thread);
        }
    }
}

void helper_end(struct supervisor *supervisor, const char *reason)
{
    custody_kill_helper(supervisor);
    on_helper_lost(supervisor, reason);
}

void helper_check(struct supervisor *supervisor)
{
    attend_to_helper(supervisor);
    /* Nobody is left to read what its handlers print, and they may be waiting for that. */
    if (supervisor->run.front < 0 && supervisor->helper_events >= 0)
        helper_end(supervisor, NULL);
    else if (is_helper_overdue(supervisor))
        helper_end(supervisor,
                   "the process that runs begin, end and timer handlers does not answer, "
                   "and has been ended (PTAP_PATIENCE gives it more seconds)");
}

/* The helper is trusted no more than a target. */
void helper_on_readable(struct supervisor *supervisor, int channel)
{
    struct message message;
    if (!channel_receive(channel, &message)) {
        on_helper_lost(supervisor,
                       custody_helper_fell_with_target(supervisor)
                           ? NULL
                           : "the process that runs begin, end and timer handlers has died");
        return;
    }
    struct thread *thread = message.number < supervisor->by_slot.count
                                ? supervisor->by_slot.items[message.number]
                                : NULL;
    if (message.kind == MESSAGE_ERROR) {
        helper_end(supervisor, text_string(&message.body));
    } else if (message.number == SLOT_OWN ? supervisor->helper_busy : thread && thread->jobs) {
        supervisor->helper_debts--;
        supervisor->helper_deadline = clock_nanoseconds() + supervisor->patience;
        if (thread)
            on_job_done(supervisor, thread);
        else
            supervisor->helper_busy = false;
    }
    message_release(&message);
}

/* After an exec the file would be that of the new program, which may be privileged. */
static int open_memory_to_read(const struct thread *thread)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", thread->tid);
    return thread->stopped && !thread->exec_due ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

static void submit(struct supervisor *supervisor, struct thread *thread, enum message_kind kind,
                   struct text body)
{
    const struct space *space = thread->process->space;
    bool is_shielded = custody_shields(supervisor, space);
    struct message message = {kind, thread->slot,
                              is_shielded ? open_memory_to_read(thread) : space->memory, body};
    int channel = kind == MESSAGE_FINISH ? supervisor->helper_finishing : supervisor->helper_events;
    thread->jobs += send_to_helper(supervisor, channel, &message);
    message.descriptor = is_shielded ? message.descriptor : -1;
    message_release(&message);
}

static void prepare_context(struct supervisor *supervisor, struct thread *thread, bool is_syscall)
{
    uint32_t needs = supervisor->run.module->about.needs;
    struct ptap_context *context = commons_context(supervisor->run.commons, thread->slot);
    struct space *space = thread->process->space;
    struct task_status status;
    if (thread->jobs || !thread->stopped)
        return;
    /* After an exec the registers may be those of a privileged program. */
    if (thread->exec_due && !(task_read_status(thread->tid, &status, NULL) &&
                              credentials_match(&supervisor->served, thread->tid, &status, NULL)))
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
    const struct module *module = supervisor->run.module;
    const struct process *process = thread->process;
    if (!(module->site_kinds & MODULE_KIND(kind)) || thread->slot == SLOT_PASS_THROUGH ||
        !is_running(&supervisor->run) || process->space->released || process->space->release_due)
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

/* The thread waits for the answer, as it does for a handler's. */
static void seal_before_resume(struct supervisor *supervisor, struct thread *thread)
{
    if (thread->slot != SLOT_PASS_THROUGH)
        submit(supervisor, thread, MESSAGE_SEAL, (struct text){0});
}

void remote_begin(struct supervisor *supervisor, struct thread *thread)
{
    if (!thread->begin_due || thread->process->space->launching)
        return;
    thread->begin_due = false;
    thread->process->end_due = true;
    remote_fire(supervisor, thread,
                thread->tid == thread->process->pid ? PTAP_SITE_PROCESS_BEGIN
                                                    : PTAP_SITE_THREAD_BEGIN);
    if (custody_on_begin(supervisor, thread))
        seal_before_resume(supervisor, thread);
}

/* When one thread calls exit, the others die wherever they are, perhaps halfway through changing a
   map. The module and the handler's stack are the helper's too, so it can take over from there. */
void remote_finish(struct supervisor *supervisor, struct thread *thread)
{
    const struct machine *machine = thread_machine(thread);
    const struct ptap_landmarks *marks = &supervisor->run.module->marks;
    uint64_t pc = machine_pc(machine);
    /* In the trampoline or the vDSO it is in the middle of nothing. */
    if (!module_has_code_at(supervisor->run.module, pc) ||
        (pc >= (uint64_t)marks->step_end && pc < (uint64_t)marks->end))
        return;
    struct text registers = {0};
    text_add_bytes(&registers, machine, sizeof *machine);
    submit(supervisor, thread, MESSAGE_FINISH, registers);
}

void remote_on_syscall(struct supervisor *supervisor, struct thread *thread, bool entering)
{
    struct space *space = thread->process->space;
    const struct machine *machine = thread_machine(thread);
    long number = machine_call_number(machine);
    bool repeated = thread->repeats_call;
    /* A call that only the supervisor's interrupt cut short is one call to the script. */
    thread->repeats_call =
        !entering && (thread->transfer.unfinished ||
                      (thread->interrupted && machine_call_will_restart(machine)));
    if (!entering && (number == SYS_munmap ||
                      (number == SYS_mmap && machine_call_argument(machine, 2) & PROT_EXEC)))
        space->map_changed = true;
    if (space->traces_syscalls && !thread->repeats_call && !(entering && repeated) &&
        machine_is_native(machine))
        remote_fire(supervisor, thread, entering ? PTAP_SITE_SYSCALL : PTAP_SITE_SYSCALL_RETURN);
    if (!entering && machine_is_native(machine) && custody_on_call(supervisor, thread))
        seal_before_resume(supervisor, thread);
}

/* A return that was passed over is reported after all if the call is not to be made again next. */
void remote_before_resume(struct supervisor *supervisor, struct thread *thread, int signal)
{
    if (!thread->repeats_call || thread->jobs || transfer_goes_on(thread, signal) ||
        (machine_call_will_restart(thread_machine(thread)) &&
         signal_effect(thread, signal) != SIGNAL_RUNS_HANDLER))
        return;
    thread->repeats_call = false;
    if (thread->process->space->traces_syscalls && machine_is_native(thread_machine(thread)))
        remote_fire(supervisor, thread, PTAP_SITE_SYSCALL_RETURN);
}
