/* The threads' events go on being handled during the wait, since the helper may depend on them. */
#include "runner/ptrace/events/asking.h"

#include "runner/ptrace/events/wait.h"
#include "runner/ptrace/remote/custody.h"
#include "runner/ptrace/remote/helper.h"

#include <errno.h>
#include <string.h>

/* The script's state is all in the commons, so a new helper can run the end probes. Whether the old
   one has just been killed shows only in its not answering. */
static void make_sure_of_helper(struct supervisor *supervisor)
{
    custody_place_helper(supervisor);
    helper_ask_for(supervisor, &(struct message){MESSAGE_DONE, SLOT_OWN, .descriptor = -1});
    if (custody_has_lost_helper(supervisor) && !helper_fork(supervisor))
        say_error(&supervisor->run, "cannot run the end probes: %s", strerror(errno));
}

void helper_ask(struct supervisor *supervisor, enum message_kind kind)
{
    if (kind == MESSAGE_END)
        make_sure_of_helper(supervisor);
    helper_ask_for(supervisor, &(struct message){kind, SLOT_OWN, .descriptor = -1});
}

/* If the helper has gone, this waits until that has been dealt with. */
void helper_ask_for(struct supervisor *supervisor, const struct message *request)
{
    supervisor->helper_busy = helper_send(supervisor, supervisor->helper_events, request) ||
                              errno == EPIPE || errno == ECONNRESET;
    while (supervisor->helper_busy && supervisor->run.front >= 0)
        events_wait(supervisor, clock_nanoseconds() + MILLISECONDS(100));
}

void helper_seal(struct supervisor *supervisor)
{
    helper_ask(supervisor, MESSAGE_SEAL);
    custody_note_sealed(supervisor);
}

void helper_replace(struct supervisor *supervisor, const struct credentials *credentials)
{
    helper_ask(supervisor, MESSAGE_STOP_TIMERS);
    while (supervisor->helper_debts && supervisor->run.front >= 0)
        events_wait(supervisor, clock_nanoseconds() + MILLISECONDS(100));
    if (!helper_start_anew(supervisor, credentials))
        say_error(&supervisor->run, "cannot start a helper for another user: %s", strerror(errno));
    else if (supervisor->has_started)
        helper_start_timers(supervisor);
}

void helper_start_timers(struct supervisor *supervisor)
{
    if (is_running(&supervisor->run) &&
        supervisor->run.module->site_kinds & MODULE_KIND(PTAP_SITE_TIMER))
        helper_ask(supervisor, MESSAGE_START_TIMERS);
}
