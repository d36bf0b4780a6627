/* The kernel turns a call from the range into SIGSYS only while a byte of the target's memory, the
   *switch*, is 1. That byte is part of a robust futex in the commons, which holds the id of a
   thread of the supervisor. So the kernel itself clears it when the supervisor dies. */
#include "runner/ptrace/signals/net.h"

#include "runner/ptrace/threads/records.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/new_linux.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_THREADS_TRIED = 4096, /* one id in 256 will do */
    ID_BYTES = 3,
};

struct switch_holder {
    uint32_t *futex;
    const uint8_t *byte;
    sem_t has_tried;
};

static void *hold_switch(void *data)
{
    struct switch_holder *holder = data;
    uint32_t id = gettid();
    const uint8_t *one = memchr(&id, DISPATCH_BLOCKS, ID_BYTES);
    bool holds = one && commons_hold(holder->futex);
    if (holds)
        holder->byte = (const uint8_t *)holder->futex + (one - (const uint8_t *)&id);
    sem_post(&holder->has_tried);
    while (holds)
        holds = pause() < 0;
    return NULL;
}

/* Its address, or 0 if no thread can be had for it. */
static uint64_t find_switch(const struct supervisor *supervisor)
{
    static struct switch_holder holder;
    pthread_t thread;
    if (holder.futex)
        return (uint64_t)holder.byte;
    holder.futex = &supervisor->commons->host->net_switch;
    sem_init(&holder.has_tried, 0, 0);
    for (int tried = 0; !holder.byte && tried < MOST_THREADS_TRIED &&
                        pthread_create(&thread, NULL, hold_switch, &holder) == 0;
         tried++) {
        TEMP_FAILURE_RETRY(sem_wait(&holder.has_tried));
        if (!holder.byte)
            pthread_join(thread, NULL);
    }
    return (uint64_t)holder.byte;
}

static bool read_dispatch(const struct thread *thread, struct dispatch_configuration *now)
{
    return ptrace(PTRACE_GET_SYSCALL_USER_DISPATCH_CONFIG, thread->tid, sizeof *now, now) == 0;
}

static bool write_dispatch(const struct thread *thread, struct dispatch_configuration wanted)
{
    return ptrace(PTRACE_SET_SYSCALL_USER_DISPATCH_CONFIG, thread->tid, sizeof wanted, &wanted) ==
           0;
}

static bool spread(const struct thread *thread, struct ptap_range range, uint64_t byte)
{
    return write_dispatch(thread,
                          (struct dispatch_configuration){DISPATCH_WITHIN_RANGE, byte, range.start,
                                                          range.end - range.start});
}

/* The byte after the id is always 0. */
static bool kernel_has_ranges(const struct supervisor *supervisor, const struct thread *thread,
                              struct ptap_range range)
{
    return spread(thread, range, (uint64_t)&supervisor->commons->host->net_switch + ID_BYTES) &&
           write_dispatch(thread, (struct dispatch_configuration){0});
}

/* If a thread blocks SIGSYS, the kernel resets that signal's handler to force it. So there must be
 * none. */
bool net_can_cover(struct supervisor *supervisor, struct space *space, struct ptap_range range)
{
    struct thread *parked = space_parked(space);
    struct dispatch_configuration now;
    struct task_status status;
    if (!parked || !space->loaded || !task_read_status(parked->tid, &status, NULL) ||
        status.handled_signals & BIT(SIGSYS))
        return false;
    VECTOR_EACH (thread, &space->threads)
        if (is_stopped(*thread) && !(*thread)->program.has_net &&
            (!read_dispatch(*thread, &now) || now.mode))
            return false;
    return (parked->program.has_net || kernel_has_ranges(supervisor, parked, range)) &&
           find_switch(supervisor);
}

/* The parent in a vfork cannot be stopped, and the commons may go meanwhile. */
void net_on_resume(const struct event *event)
{
    struct thread *thread = event->thread;
    const struct space *space = thread->process->space;
    struct ptap_range wanted = space->calls.net;
    if (wanted.end && space->loaded && thread->stop != STOP_VFORK) {
        /* The program may just have switched dispatch off, as it believes it to be. */
        bool may_be_gone =
            thread->stop == STOP_CALL_EXIT && thread->program.call.number == SYS_prctl;
        if (!thread->program.has_net || may_be_gone ||
            memcmp(&wanted, &thread->program.net, sizeof wanted) != 0)
            spread(thread, wanted, find_switch(event->supervisor));
        thread->program.net = wanted;
        thread->program.has_net = true;
    } else if (thread->program.has_net) {
        write_dispatch(thread, (struct dispatch_configuration){0});
        thread->program.has_net = false;
    }
}

bool net_has_caught(struct thread *thread, const siginfo_t *info)
{
    struct space *space = thread->process->space;
    uint64_t end = (uint64_t)info->si_call_addr;
    if (info->si_signo != SIGSYS || info->si_code != SIGNAL_FROM_DISPATCH ||
        !thread->program.net.end)
        return false;
    space->calls.generated = GENERATED_MAY_CALL;
    space->calls.generated_address = end - PTAP_CALL_SIZE;
    space->calls.net = (struct ptap_range){0};
    if (!is_releasing(space)) {
        space->update_due = true;
        space_ask_pause(space);
    }
    machine_set_call_number(thread_change(thread), -1);
    return true;
}

void net_remove_old(const struct thread *thread, struct ptap_range memory)
{
    struct dispatch_configuration now;
    if (read_dispatch(thread, &now) && now.selector >= memory.start && now.selector < memory.end)
        write_dispatch(thread, (struct dispatch_configuration){0});
}
