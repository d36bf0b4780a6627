/* Live control. The request is ptap-ctl's, the sites' names come from a binary, and the answer is
   from the helper, which a target can take over. An input has a line for each: the request, with
   spaces between its words; the three names of each site; and then the answer's kind and body. */
#include "testsuite/fuzz/fuzz.h"

#include "runner/front/control/commands.h"

#include <string.h>

enum {
    SITES = 5,
};

static struct message answer;

__typeof__(channel_send) __real_channel_send, __wrap_channel_send;

/* Stands in for the supervisor. The answer has the size that is asked for, unless it is an error.
 */
bool __wrap_channel_send(int channel, const struct message *message, bool wait)
{
    if (message->kind != MESSAGE_CONTROL && message->kind != MESSAGE_SWITCH)
        return __real_channel_send(channel, message, wait);
    while (answer.kind == MESSAGE_DONE && answer.body.length < message->body.length)
        text_add_character(&answer.body, 'x');
    return __real_channel_send(message->descriptor, &answer, wait);
}

static void take_sites(struct input *input, struct ptap_site sites[SITES])
{
    static const uint32_t flags[SITES] = {PTAP_SITE_TRACE, PTAP_SITE_TRACE, PTAP_SITE_MARKER};
    for (size_t i = 0; i < SITES; i++) {
        struct ptap_site *site = &sites[i];
        *site = (struct ptap_site){.kind = PTAP_SITE_STATEMENT, .flags = flags[i]};
        site->provider = take_until(input, ' ');
        site->name = site->function = take_until(input, ' ');
        site->point = site->format = take_until(input, '\n');
    }
}

void fuzz_control(struct input *input)
{
    VECTOR(char *) words = {0};
    for (char *request = take_until(input, '\n'); request;)
        VECTOR_PUSH_IN(input->arena, &words, strsep(&request, " "));
    VECTOR_PUSH_IN(input->arena, &words, NULL);

    struct ptap_site sites[SITES];
    take_sites(input, sites);
    struct ptap_global globals[] = {{.name = "number", .type = PTAP_GLOBAL_LONG},
                                    {.name = "string", .type = PTAP_GLOBAL_STRING}};
    struct module module = {.about = {.site_count = SITES, .global_count = COUNT_OF(globals)},
                            .sites = sites,
                            .globals = globals};
    answer = (struct message){take_number(input, 1) == '!' ? MESSAGE_ERROR : MESSAGE_DONE,
                              .descriptor = -1};
    text_add_bytes(&answer.body, input->bytes, input->size);

    struct runner_options options = {0};
    struct control control = {
        .module = &module, .options = &options, .supervisor = -1, .listener = -1};
    struct text output = {0};
    struct failure failure;
    bool is_done = command_run(&control, words.items, &output, &failure);
    DEMAND(is_done || *failure.message || answer.kind == MESSAGE_ERROR);
    /* A binary's names must not drive the terminal. */
    for (size_t i = 0; strcmp(words.items[0], "list") == 0 && i < output.length; i++)
        DEMAND((uint8_t)output.bytes[i] >= ' ' || output.bytes[i] == '\n');
    text_release(&output);
    text_release(&control.switches);
    arena_release(&control.arena);
    message_release(&answer);
}
