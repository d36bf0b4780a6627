/* A feature may change the thread's registers and its system call state, give the helper a job, and
   mark the space for an update or a release. It may make the thread run system calls, but never
   lets a thread go on in the program, and never waits for another. */
#include "runner/ptrace/events/features.h"

#include "runner/ptrace/events/tracing.h"
#include "runner/ptrace/patching/ways_in.h"
#include "runner/ptrace/remote/call_probes.h"
#include "runner/ptrace/remote/watchpoints.h"
#include "runner/ptrace/signals/net.h"
#include "runner/ptrace/syscalls/announced.h"
#include "runner/ptrace/syscalls/generated.h"
#include "runner/ptrace/syscalls/restart.h"
#include "runner/ptrace/syscalls/transfers.h"
#include "runner/ptrace/syscalls/user_changes.h"
#include "runner/ptrace/syscalls/wakeups.h"

static const struct {
    enum event_kind kind;
    void (*answer)(const struct event *event);
} answers[] = {
    {EVENT_CALL_ENTRY, tracing_on_entry},
    {EVENT_CALL_ENTRY, restart_on_entry},
    /* The script sees the program's own call, and not an idle one that stands in for it. */
    {EVENT_CALL_ENTRY, call_probes_on_entry},
    {EVENT_CALL_ENTRY, announced_on_entry},

    {EVENT_CALL_EXIT, tracing_on_exit},
    /* A thread that is moving a remainder is first put back at the end of its own call. */
    {EVENT_CALL_EXIT, transfers_on_exit},
    {EVENT_CALL_EXIT, restart_on_exit},
    {EVENT_CALL_EXIT, wakeups_on_exit},
    {EVENT_CALL_EXIT, announced_on_exit},
    {EVENT_CALL_EXIT, user_changes_on_exit},
    {EVENT_CALL_EXIT, generated_on_exit},
    /* The result that a script has given to a skipped call is not for the others to judge. */
    {EVENT_CALL_EXIT, call_probes_on_exit},

    {EVENT_SIGNAL, wakeups_on_signal},

    {EVENT_INTERRUPTION, watchpoints_on_interruption},
    /* The other two expect a thread that was in a call to be at that call's end. */
    {EVENT_INTERRUPTION, restart_undo_rewinding},
    {EVENT_INTERRUPTION, transfers_on_interruption},
    {EVENT_INTERRUPTION, restart_on_interruption},

    {EVENT_CAN_INJECT, restart_ask_for_limit},
    {EVENT_CAN_INJECT, transfers_clear_error},

    {EVENT_GOING_ON, call_probes_on_going_on},
    {EVENT_GOING_ON, watchpoints_on_going_on},

    {EVENT_RESUME, announced_on_resume},
    {EVENT_RESUME, call_probes_on_resume},
    {EVENT_RESUME, net_on_resume},
    /* These three may each move the thread, and a later one starts from where it then is. */
    {EVENT_RESUME, tracing_on_resume},
    {EVENT_RESUME, ways_in_on_resume},
    {EVENT_RESUME, transfers_on_resume},
    {EVENT_RESUME, restart_on_resume},

    /* This is as late as can be, since it looks for signals that are still pending. */
    {EVENT_SETTLED, wakeups_on_settled},
};

bool features_ask(enum event_kind kind, const struct event *event)
{
    for (size_t index = 0; index < COUNT_OF(answers) && is_stopped(event->thread); index++)
        if (answers[index].kind == kind)
            answers[index].answer(event);
    return is_stopped(event->thread);
}
