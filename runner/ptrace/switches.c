/* The supervisor's side of live control (runner/front/control/): sites that the user has switched
   off, and requests for the module, which the helper answers. */
#include "runner/ptrace/switches.h"

#include "runner/ptrace/attend.h"
#include "runner/ptrace/events/asking.h"
#include "runner/ptrace/requests.h"
#include "runner/session/switches.h"
#include "support/clock.h"

static void switch_sites(struct supervisor *supervisor, struct message *request)
{
    text_release(&supervisor->switches);
    supervisor->switches = request->body;
    request->body = (struct text){0};
    /* As when a condition comes true: calls have been entered unseen. */
    VECTOR_EACH (thread, &supervisor->threads)
        shared_thread(supervisor, *thread)->old_frames_end = 0;
    uint64_t start = clock_nanoseconds(), pauses = supervisor->pauses;
    rearm_spaces(supervisor);
    say_note(&supervisor->run, "sites switched in %llu us; pauses: %llu",
             (unsigned long long)(clock_nanoseconds() - start) / 1000,
             (unsigned long long)(supervisor->pauses - pauses));
    channel_tell(request->descriptor, MESSAGE_DONE, 0);
}

/* A global that was set may have made a condition true. */
static void ask_module(struct supervisor *supervisor, const struct message *request)
{
    helper_ask_for(supervisor, request);
    requests_serve(supervisor);
}

void switches_serve(struct supervisor *supervisor)
{
    while (supervisor->controls.count) {
        struct message request = supervisor->controls.items[--supervisor->controls.count];
        if (is_running(&supervisor->run) && request.kind == MESSAGE_SWITCH)
            switch_sites(supervisor, &request);
        else if (is_running(&supervisor->run))
            ask_module(supervisor, &request);
        message_release(&request);
    }
}
