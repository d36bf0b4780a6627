/* Messages to the front end. It may be stopped or slow, and the targets must not wait for it. */
#include "runner/supervisor/parts.h"

#include <errno.h>
#include <string.h>

void outbox_flush(struct supervisor *supervisor, bool wait)
{
    size_t sent = 0;
    for (; sent < supervisor->outbox.count; sent++) {
        struct message *message = &supervisor->outbox.items[sent];
        if (!channel_send(supervisor->front, message, wait) &&
            (errno == EAGAIN || errno == ETOOMANYREFS))
            break;
        message_release(message);
    }
    supervisor->outbox.count -= sent;
    if (sent)
        memmove(supervisor->outbox.items, supervisor->outbox.items + sent,
                supervisor->outbox.count * sizeof(struct message));
}

void outbox_add(struct supervisor *supervisor, struct message message)
{
    VECTOR_PUSH(&supervisor->outbox, message);
    outbox_flush(supervisor, false);
}

static void say(struct supervisor *supervisor, enum message_kind kind, const char *format,
                va_list arguments)
{
    struct message message = {.kind = kind, .descriptor = -1};
    text_add_format_list(&message.body, format, arguments);
    if (kind == MESSAGE_WARNING) {
        void **said = table_place(&supervisor->warnings, text_string(&message.body));
        if (*said) {
            message_release(&message);
            return;
        }
        *said = supervisor;
    }
    outbox_add(supervisor, message);
}

void say_note(struct supervisor *supervisor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (supervisor->options->verbosity > 0)
        say(supervisor, MESSAGE_NOTE, format, arguments);
    va_end(arguments);
}

void say_warning(struct supervisor *supervisor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(supervisor, MESSAGE_WARNING, format, arguments);
    va_end(arguments);
}

void say_error(struct supervisor *supervisor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(supervisor, MESSAGE_ERROR, format, arguments);
    va_end(arguments);
    supervisor->failed = true;
    stop_running(supervisor);
}

void stop_running(struct supervisor *supervisor)
{
    if (is_running(supervisor))
        SHARED_SET(supervisor->commons->status->phase, PTAP_PHASE_STOPPING);
    supervisor->stopping = true;
}
