/* The thread that takes ptap-ctl's requests, one at a time. */
#include "runner/front/control/commands.h"
#include "runner/front/control/control.h"
#include "runner/front/control/socket.h"
#include "support/file.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 2, /* with a client that has stopped */
    RETRY_MICROSECONDS = 100 * 1000,
};

static bool read_and_run(struct control *control, int connection, struct text *output,
                         struct failure *failure)
{
    struct text request = {0};
    VECTOR(char *) words = {0};
    bool is_whole = file_read_descriptor(connection, &request) && request.length &&
                    !request.bytes[request.length - 1];
    for (size_t at = 0; at < request.length; at += strlen(request.bytes + at) + 1)
        VECTOR_PUSH(&words, request.bytes + at);
    VECTOR_PUSH(&words, NULL);
    bool is_done = is_whole ? command_run(control, words.items, output, failure)
                            : fail(failure, "the request was cut short");
    VECTOR_RELEASE(&words);
    text_release(&request);
    return is_done;
}

/* Nothing is read from a stranger, who therefore cannot keep the thread waiting. */
static void answer(struct control *control, int connection)
{
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    struct text output = {0};
    struct failure failure;
    text_add_character(&output, CONTROL_DONE);
    bool is_done =
        control_admits(connection)
            ? read_and_run(control, connection, &output, &failure)
            : fail(&failure, "only the user who runs this ptap, and root, may control it");
    if (!is_done) {
        text_truncate(&output, 0);
        text_add_format(&output, "%c%s", CONTROL_REFUSED, failure.message);
    }
    control_send(connection, output.bytes, output.length);
    text_release(&output);
}

static void *serve(void *data)
{
    struct control *control = data;
    for (;;) {
        int connection = accept4(control->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection >= 0) {
            answer(control, connection);
            close(connection);
        } else if (errno == EINVAL) {
            return NULL;
        } else {
            usleep(RETRY_MICROSECONDS);
        }
    }
}

struct control *control_start(const struct session *session, int supervisor)
{
    int listener = control_listen();
    if (listener < 0)
        return NULL;
    struct control *control = memory_allocate(sizeof *control);
    *control = (struct control){.module = &session->module,
                                .options = session->options,
                                .supervisor = supervisor,
                                .listener = listener};
    int error = pthread_create(&control->thread, NULL, serve, control);
    if (!error)
        return control;
    close(listener);
    free(control);
    errno = error;
    return NULL;
}

void control_stop(struct control *control)
{
    if (!control)
        return;
    shutdown(control->listener, SHUT_RDWR);
    pthread_join(control->thread, NULL);
    close(control->listener);
    text_release(&control->switches);
    arena_release(&control->arena);
    free(control);
}
