#include "runner/front/procfs/input.h"

#include "runner/front/procfs/firing.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

/* How often a run in the background looks whether it has the terminal. */
#define BACKGROUND_MILLISECONDS 200

struct input {
    pthread_t thread;
    int stop[2]; /* a channel that is shut down at the end */
    site_numbers line_sites, character_sites;
    struct text line;
    bool has_changed_terminal;
    struct asker asker;
    struct feed feed;
};

static bool is_in_background(void)
{
    pid_t group = tcgetpgrp(STDIN_FILENO);
    return group > 0 && group != getpgrp();
}

/* Returns whether that was a change. */
static bool set_terminal_to_lines(bool by_lines)
{
    struct termios modes;
    if (tcgetattr(STDIN_FILENO, &modes) != 0 || !(modes.c_lflag & ICANON) != by_lines)
        return false;
    modes.c_lflag ^= ICANON;
    return tcsetattr(STDIN_FILENO, TCSANOW, &modes) == 0;
}

static void end_line(struct input *input)
{
    if (input->line.length)
        feed_add(&input->feed, &input->line_sites, input->line.bytes, input->line.length);
    text_truncate(&input->line, 0);
}

static void take_bytes(struct input *input, const char *bytes, size_t size)
{
    for (const char *byte = bytes; byte < bytes + size && !input->feed.is_refused; byte++) {
        if (input->character_sites.count)
            feed_add(&input->feed, &input->character_sites, byte, 1);
        if (*byte && input->line.length < PTAP_LONGEST_FED)
            text_add_character(&input->line, *byte);
        if (*byte == '\n')
            end_line(input);
    }
}

/* False once the run is over. A shell sets the terminal as it likes whenever it takes it back, so
   that is looked at again and again. */
static bool await_input(struct input *input)
{
    for (bool is_terminal = isatty(STDIN_FILENO);;) {
        bool may_read = !is_in_background();
        if (may_read && is_terminal && input->character_sites.count)
            input->has_changed_terminal |= set_terminal_to_lines(false);
        struct pollfd sources[] = {{input->stop[0], 0, 0},
                                   {may_read ? STDIN_FILENO : -1, POLLIN, 0}};
        poll(sources, COUNT_OF(sources), is_terminal ? BACKGROUND_MILLISECONDS : -1);
        if (sources[0].revents || (sources[1].revents && !is_in_background()))
            return !sources[0].revents;
    }
}

/* The command of -c may take what poll() has seen, so only cancelling the thread ends a read. */
static ssize_t read_cancellably(char *bytes, size_t size)
{
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    ssize_t got = read(STDIN_FILENO, bytes, size);
    int error = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    errno = error;
    return got;
}

static void *serve(void *data)
{
    struct input *input = data;
    char bytes[sizeof input->feed.request.string];
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    for (bool has_ended = false; !has_ended && !input->feed.is_refused && await_input(input);) {
        ssize_t size = read_cancellably(bytes, sizeof bytes);
        has_ended = !size || (size < 0 && errno != EINTR && errno != EAGAIN);
        if (size > 0)
            take_bytes(input, bytes, size);
        if (has_ended)
            end_line(input);
        feed_flush(&input->feed);
    }
    return NULL;
}

static void release(struct input *input)
{
    int error = errno;
    close(input->stop[0]);
    close(input->stop[1]);
    VECTOR_RELEASE(&input->line_sites);
    VECTOR_RELEASE(&input->character_sites);
    text_release(&input->line);
    free(input);
    errno = error;
}

struct input *input_start(const struct module *module, int supervisor)
{
    struct input *input = memory_allocate(sizeof *input);
    input->stop[0] = input->stop[1] = -1;
    input->asker = (struct asker){supervisor, await_unless_shut, &input->stop[0]};
    input->feed.asker = &input->asker;
    for (uint32_t index = 0; index < module->about.site_count; index++) {
        const struct ptap_site *site = &module->sites[index];
        site_numbers *sites = site->parameter ? &input->character_sites : &input->line_sites;
        if (site->kind == PTAP_SITE_INPUT)
            VECTOR_PUSH(sites, index);
    }
    if (channel_open(input->stop) && !(errno = pthread_create(&input->thread, NULL, serve, input)))
        return input;
    release(input);
    return NULL;
}

void input_stop(struct input *input)
{
    if (!input)
        return;
    shutdown(input->stop[0], SHUT_RDWR);
    pthread_cancel(input->thread);
    pthread_join(input->thread, NULL);
    if (input->has_changed_terminal && !is_in_background())
        set_terminal_to_lines(true);
    release(input);
}
