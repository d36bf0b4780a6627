/* The output ring, in which a target can write anything. An input is a byte that picks the format,
   and then what the ring holds. The target has the sample loaded, and one trace site. */
#include "testsuite/fuzz/fuzz.h"

#include "runner/fleet/gathering.h"
#include "runner/front/output/drain.h"
#include "runner/front/output/front.h"
#include "runner/front/snapshots/snapshots.h"
#include "runner/link/packets.h"
#include "support/file.h"
#include "testsuite/fuzz/image.h"

#include <fcntl.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

#define RING_SIZE 8192

static void learn_sample(struct names *names)
{
    struct message object = {.kind = MESSAGE_OBJECT, .descriptor = open(PROGRAM, O_RDONLY)};
    struct message image = {.kind = MESSAGE_IMAGE, .number = 1, .descriptor = -1};
    struct image_entry entry = {.start = CODE_START, .end = CODE_START + CODE_SIZE};
    text_add_bytes(&object.body, PROGRAM "\0", sizeof PROGRAM + 1);
    text_add_bytes(&image.body, &entry, sizeof entry);
    names_learn(names, &object);
    names_learn(names, &image);
}

/* JSON and XML allow neither control characters nor broken UTF-8. */
static void demand_clean_text(const char *path)
{
    struct text text = {0};
    DEMAND(setlocale(LC_CTYPE, "C.UTF-8") && file_read(path, &text, NULL));
    for (size_t i = 0; i < text.length; i++)
        DEMAND((uint8_t)text.bytes[i] >= ' ' || text.bytes[i] == '\n' || text.bytes[i] == '\t');
    DEMAND(mbstowcs(NULL, text_string(&text), 0) != (size_t)-1);
    text_release(&text);
}

static void drain(struct session *session, uint64_t tail)
{
    struct front front = {.session = session,
                          .supervisor = -1,
                          .commands = -1,
                          .coverage = -1,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .over = true,
                          .images_unreliable = true,
                          .tail = tail};
    struct failure failure;
    DEMAND(sink_open(&front.sink, session->options, &failure) &&
           view_open(&front.view, &front.sink, &front.names, &failure));
    learn_sample(&front.names);
    DEMAND(drain_start(&front) && pthread_join(front.output, NULL) == 0);
    DEMAND(front.tail == session->commons.host->ring.head);
    sink_flush(&front.sink);
    if (strstr("json chrome flamegraph", session->options->format))
        demand_clean_text(sink_name(&front.sink));
    VECTOR_EACH (path, &front.sink.paths)
        unlink(*path);
    sink_close(&front.sink, NULL);
    names_release(&front.names);
    table_release(&front.warnings);
    view_release(&front.view);
    snapshots_release(front.snapshots);
}

void print_records(const char *format, const void *bytes, size_t size)
{
    static struct ptap_user_host host;
    static uint8_t ring[RING_SIZE];
    struct ptap_site site = {
        .flags = PTAP_SITE_TRACE, .parameter = 3, .format = "%s: %*d\n", .point = ""};
    struct runner_options options = {.output_path = "output", .format = format};
    struct session session = {
        .options = &options,
        .module = {.about.site_count = 1, .sites = &site},
        .commons = {.host = &host, .ring = ring, .ring_size = RING_SIZE},
    };
    uint64_t tail = RING_SIZE - 40;
    for (size_t i = 0; i < size; i++)
        ring[(tail + i) % RING_SIZE] = ((const uint8_t *)bytes)[i];
    host.ring.head = tail + size;
    drain(&session, tail);
}

static const char *take_format(struct input *input)
{
    static const char *const formats[] = {"text",       "json",   "folded",
                                          "flamegraph", "chrome", "pprof"};
    return formats[take_number(input, 1) % COUNT_OF(formats)];
}

void fuzz_records(struct input *input)
{
    const char *format = take_format(input);
    image_write_sample((struct sample){0});
    print_records(format, input->bytes, input->size);
}

/* The packets that a hub gets from a host. */
void fuzz_member(struct input *input)
{
    struct runner_options options = {.output_path = "output", .format = take_format(input)};
    struct gathering gathering;
    struct origin origin = {.name = "host"};
    struct packet_stream stream = {0};
    DEMAND(gathering_open(&gathering, &options, origin.name, NULL) &&
           merging_open(&gathering.merging, &gathering.view, NULL));
    origin_add_label(&origin.labels, "host", origin.name);
    gathering_add_origin(&gathering, &origin);
    text_add_bytes(&stream.bytes, input->bytes, input->size);
    for (struct packet packet; packet_stream_take(&stream, &packet);)
        if (packet.kind == PACKET_RECORDS)
            gathering_take_records(&gathering, &origin, packet.bytes, packet.size);
    text_release(&stream.bytes);
    gathering_end_origin(&gathering, &origin, false, true);
    gathering_finish(&gathering);
    if (strstr("json chrome flamegraph", options.format))
        demand_clean_text(options.output_path);
    DEMAND(gathering_close(&gathering));
}
