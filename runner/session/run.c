/* The front end may be stopped or slow, and the targets must not wait for it. So messages to it
   wait in an outbox. */
#include "runner/session/run.h"

#include "support/clock.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

struct run run_create(struct session *session, int front)
{
    return (struct run){.session = session,
                        .module = &session->module,
                        .commons = &session->commons,
                        .options = session->options,
                        .front = front,
                        .is_placed = memory_allocate(session->module.about.probe_count),
                        .target = session->options->target,
                        .launch = -1};
}

void outbox_flush(struct run *run, bool wait)
{
    size_t sent = 0;
    for (; sent < run->outbox.count; sent++) {
        struct message *message = &run->outbox.items[sent];
        if (!channel_send(run->front, message, wait) && (errno == EAGAIN || errno == ETOOMANYREFS))
            break;
        message_release(message);
    }
    run->outbox.count -= sent;
    if (sent)
        memmove(run->outbox.items, run->outbox.items + sent,
                run->outbox.count * sizeof(struct message));
}

void outbox_add(struct run *run, struct message message)
{
    VECTOR_PUSH(&run->outbox, message);
    outbox_flush(run, false);
}

static void say(struct run *run, enum message_kind kind, const char *format, va_list arguments)
{
    struct message message = {.kind = kind, .descriptor = -1};
    text_add_format_list(&message.body, format, arguments);
    if (kind == MESSAGE_WARNING || (kind == MESSAGE_ERROR && run->fell_short)) {
        void **said = table_slot(&run->warnings, text_string(&message.body));
        if (*said) {
            message_release(&message);
            return;
        }
        *said = run;
    }
    outbox_add(run, message);
}

void say_note(struct run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (run->options->verbosity > 0)
        say(run, MESSAGE_NOTE, format, arguments);
    va_end(arguments);
}

void say_detail(struct run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (wants_details(run))
        say(run, MESSAGE_NOTE, format, arguments);
    va_end(arguments);
}

void say_progress(struct run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (run->options->shows_progress)
        say(run, MESSAGE_NOTE, format, arguments);
    va_end(arguments);
}

void say_shortfall(struct run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    run->fell_short = true;
    say(run, MESSAGE_ERROR, format, arguments);
    va_end(arguments);
}

void say_warning(struct run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(run, MESSAGE_WARNING, format, arguments);
    va_end(arguments);
}

void say_error(struct run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(run, MESSAGE_ERROR, format, arguments);
    va_end(arguments);
    run->failed = true;
    stop_running(run);
}

void stop_running(struct run *run)
{
    if (is_running(run))
        SHARED_SET(run->commons->status->phase, PTAP_PHASE_STOPPING);
    run->stopping = true;
}

uint64_t run_patience(void)
{
    const char *setting = getenv("PTAP_PATIENCE");
    uint32_t seconds = setting ? strtoul(setting, NULL, 10) : 0;
    return (seconds ? seconds : 10) * MILLISECONDS(1000);
}

void run_become_supervisor(void)
{
    /* Out of the terminal's reach: Ctrl-C and Ctrl-Z are for the front end and the command. */
    setpgid(0, 0);
    prctl(PR_SET_NAME, SUPERVISOR_NAME);
    signal(SIGCHLD, SIG_DFL);
    task_allow_many_descriptors();
}

int run_open_signals(const int *signals)
{
    sigset_t set;
    sigemptyset(&set);
    for (; *signals; signals++)
        sigaddset(&set, *signals);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

void run_announce_start(struct run *run, uint32_t process_count)
{
    outbox_add(run, (struct message){MESSAGE_STARTED, process_count, .descriptor = -1});
}

uint64_t run_deadline(const struct run *run, uint64_t now)
{
    return run->options->time_limit ? now + MILLISECONDS(run->options->time_limit) : UINT64_MAX;
}

void run_warn_of_late(struct run *run, const char *sequel)
{
    bool is_one = run->late_count == 1;
    if (run->late_count)
        say_warning(run, "%zu %s caught late, so what %s did at first is missing%s",
                    run->late_count, is_one ? "process was" : "processes were",
                    is_one ? "it" : "they", sequel);
}

void run_announce_end(struct run *run, bool is_last)
{
    uint32_t ending = (run->failed || run->fell_short ? ENDING_FAILED : 0) |
                      (is_last ? 0 : ENDING_SUPERVISOR_STAYS);
    outbox_add(run, (struct message){MESSAGE_ENDED, ending, .descriptor = -1});
}

void run_end(struct run *run)
{
    run_announce_end(run, true);
    outbox_flush(run, true);
    run_exit();
}

void run_exit(void)
{
    _exit(0);
}

void run_release(struct run *run)
{
    VECTOR_EACH (message, &run->outbox)
        message_release(message);
    VECTOR_RELEASE(&run->outbox);
    table_release(&run->warnings);
    free(run->is_placed);
    if (run->front >= 0)
        close(run->front);
}
