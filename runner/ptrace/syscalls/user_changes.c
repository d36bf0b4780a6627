/* A change that comes after these calls is noticed at the next tick. */
#include "runner/ptrace/syscalls/user_changes.h"

#include "abi/user/calls.h"
#include "runner/ptrace/threads/tracee.h"

#include <sys/syscall.h>

enum {
    MOST_CALLS = 10000,
};

void user_changes_expect(struct thread *thread)
{
    if (thread->process->space->kind == SPACE_ESCORTED)
        thread->program.call.calls_for_user = MOST_CALLS;
}

void user_changes_on_exit(const struct event *event)
{
    struct thread *thread = event->thread;
    struct space *space = thread->process->space;
    if (space->kind != SPACE_ESCORTED)
        return;
    if (thread->program.call.calls_for_user)
        thread->program.call.calls_for_user--;
    long number = machine_call_number(thread_machine(thread));
    if (!is_releasing(space) &&
        (number == SYS_capset || ptap_call_is_announced(number, false, 0))) {
        space->update_due = true;
        space_ask_pause(space);
    }
}
