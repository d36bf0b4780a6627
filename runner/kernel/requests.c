/* Answering the module, which asks for the tables of the files that processes map and for probes on
   return sites; and answering live control. */
#include "runner/kernel/requests.h"

#include "binary/elf/loaded.h"
#include "runner/codecache/text.h"
#include "runner/kernel/libraries.h"
#include "runner/kernel/sites.h"
#include "runner/session/switches.h"
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static struct binary *open_sent(int descriptor)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) > 0 && file_has_suffix(path, " (deleted)"))
        *strrchr(path, ' ') = 0;
    return binary_open_descriptor(descriptor, path, NULL, NULL);
}

static struct binary *file_of(struct kernel_run *run, const struct ptap_request_for_runner *request)
{
    while (run->files.count <= request->file)
        VECTOR_PUSH(&run->files, NULL);
    struct binary **binary = &run->files.items[request->file];
    if (!*binary)
        *binary = request->descriptor < 0 ? loaded_open_vdso() : open_sent(request->descriptor);
    else if (request->descriptor >= 0)
        close(request->descriptor);
    return *binary;
}

static void describe_segments(const struct binary *binary, struct ptap_answer *answer)
{
    size_t count;
    const struct binary_segment *segments = binary_segments(binary, &count);
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++) {
        answer->whole =
            (struct ptap_range){segments->address, segment->address + segment->memory_size};
        if (!segment->executable || answer->segment_count == PTAP_MOST_SEGMENTS)
            continue;
        answer->segments[answer->segment_count++] =
            (struct ptap_code_segment){segment->address, segment->offset, segment->file_size};
        answer->code = (struct ptap_range){answer->segments->address, answer->whole.end};
    }
}

static struct ptap_bytes compile(const struct kernel_run *run, struct binary *binary,
                                 enum ptap_need need, enum binary_table kind)
{
    size_t size = 0;
    void *table =
        run->base.module->about.needs & need ? binary_compile_table(binary, kind, &size) : NULL;
    return (struct ptap_bytes){table, table ? size : 0};
}

static void send_tables(struct kernel_run *run, struct binary *binary, uint32_t number)
{
    const char *path = binary_path(binary), *identity = binary_identity(binary);
    struct message message = {
        MESSAGE_OBJECT, number, fcntl(binary_descriptor(binary), F_DUPFD_CLOEXEC, 0), {0}};
    text_add_bytes(&message.body, path, strlen(path) + 1);
    outbox_add(&run->base, message);
    struct ptap_answer answer = {
        .succeeded = true,
        .path = {path, strlen(path)},
        .identity = {identity, strlen(identity)},
        .unwind = compile(run, binary, PTAP_NEEDS_UNWIND, BINARY_UNWIND_TABLE),
        .symbols = compile(run, binary, PTAP_NEEDS_SYMBOLS, BINARY_SYMBOL_TABLE),
        .lines = compile(run, binary, PTAP_NEEDS_LINES, BINARY_LINE_TABLE),
        .language =
            compile(run, binary, PTAP_NEEDS_UNWIND | PTAP_NEEDS_IMAGE, BINARY_LANGUAGE_TABLE)};
    describe_segments(binary, &answer);
    if (ioctl(run->control, PTAP_ANSWER, &answer) != 0)
        say_warning(&run->base,
                    "no room in the kernel for more symbol and unwind tables: stacks may be cut");
    free((void *)answer.unwind.bytes);
    free((void *)answer.symbols.bytes);
    free((void *)answer.lines.bytes);
    free((void *)answer.language.bytes);
}

static void send_text(const struct kernel_run *run, const struct ptap_request_for_runner *request)
{
    char text[PTAP_TEXT_SIZE];
    instruction_text(request->code.bytes, request->code.length, request->offset, text, sizeof text);
    ioctl(run->control, PTAP_ANSWER,
          &(struct ptap_answer){.succeeded = true, .path = {text, strlen(text)}});
}

static void serve_about_file(struct kernel_run *run, const struct ptap_request_for_runner *request)
{
    struct binary *binary = file_of(run, request);
    if (binary && request->kind == PTAP_WANTS_TABLES) {
        if (request->object == PTAP_NONE && request->descriptor >= 0 &&
            kernel_watches_libraries(run))
            kernel_place_sites_in(run, binary);
        send_tables(run, binary, request->file);
        return;
    }
    struct ptap_answer answer = {
        .succeeded =
            binary && kernel_place_return_site(run, binary, request->offset,
                                               request->kind == PTAP_WANTS_GO_RETURN_SITE)};
    ioctl(run->control, PTAP_ANSWER, &answer);
}

static void drop_post(struct kernel_run *run)
{
    message_release(run->posts.items);
    memmove(run->posts.items, run->posts.items + 1, --run->posts.count * sizeof *run->posts.items);
}

static void post_next(struct kernel_run *run)
{
    while (run->posts.count && ioctl(run->control, PTAP_POST, run->posts.items->body.bytes) != 0)
        drop_post(run);
}

static void collect_post(struct kernel_run *run)
{
    const struct message *post = run->posts.items;
    if (ioctl(run->control, PTAP_COLLECT, post->body.bytes) == 0)
        channel_send(post->descriptor, &(struct message){MESSAGE_DONE, 0, -1, post->body}, true);
    else if (errno == EAGAIN)
        return;
    drop_post(run);
    post_next(run);
}

void kernel_serve_requests(struct kernel_run *run)
{
    if (run->posts.count)
        collect_post(run);
    for (struct ptap_request_for_runner request;
         ioctl(run->control, PTAP_TAKE_REQUEST, &request) == 0;) {
        if (request.kind == PTAP_WANTS_TEXT)
            send_text(run, &request);
        else
            serve_about_file(run, &request);
    }
}

static bool switch_sites(const struct kernel_run *run, const struct text *switches)
{
    return ioctl(run->control, PTAP_SWITCH,
                 &(struct ptap_bytes){switches->bytes, switches->length}) == 0;
}

void kernel_switch_all_off(struct kernel_run *run)
{
    const struct module *module = run->base.module;
    struct text switches = {0};
    for (uint32_t site = 0; site < module->about.site_count; site++) {
        if (site % 8 == 0)
            text_add_character(&switches, 0);
        switches.bytes[site / 8] = (char)(switches.bytes[site / 8] |
                                          site_can_be_switched(&module->sites[site]) << site % 8);
    }
    switch_sites(run, &switches);
    text_release(&switches);
}

void kernel_serve_control(struct kernel_run *run, struct message *request)
{
    if (message_is_for_procfs(request)) {
        VECTOR_PUSH(&run->posts, *request);
        *request = (struct message){.descriptor = -1};
        if (run->posts.count == 1)
            post_next(run);
        return;
    }
    if (request->kind == MESSAGE_SWITCH && switch_sites(run, &request->body))
        channel_tell(request->descriptor, MESSAGE_DONE, 0);
    else if (request->kind == MESSAGE_CONTROL &&
             request->body.length == sizeof(struct ptap_control) &&
             ioctl(run->control, PTAP_CONTROL, request->body.bytes) == 0)
        channel_send(request->descriptor, &(struct message){MESSAGE_DONE, 0, -1, request->body},
                     true);
}
