/* --format=pprof: a Profile of pprof's profile.proto, compressed with gzip. The fields of a
   message may come in any order, so each string, function and location is written when first met.
 */
#include "runner/front/views/pprof.h"
#include "runner/front/views/escape.h"
#include "runner/front/views/format.h"
#include "runner/front/views/frames.h"

#include <string.h>
#define ZLIB_CONST
#include <time.h>
#include <zlib.h>

enum profile_field {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};

/* The fields of the other messages that are used here. */
enum {
    ID = 1,
    TYPE_NAME = 1,
    TYPE_UNIT = 2,
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_INLINE_FRAMES = 10,
    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS = 3,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
};

struct writer {
    struct text profile;
    struct table strings, mappings, functions, locations; /* each has its number, from 1 */
};

static void add_varint(struct text *message, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        text_add_character(message, (char)(number | 0x80));
    text_add_character(message, (char)number);
}

static void add_number(struct text *message, unsigned field, uint64_t number)
{
    add_varint(message, field << 3);
    add_varint(message, number);
}

/* Releases `part`. */
static void add_part(struct text *message, unsigned field, struct text *part)
{
    add_varint(message, field << 3 | 2);
    add_varint(message, part->length);
    text_add_bytes(message, text_string(part), part->length);
    text_release(part);
    *part = (struct text){0};
}

/* The number of the message with this content, which is added to the profile if it is new. */
static uint64_t intern(struct writer *writer, struct table *table, enum profile_field field,
                       struct text *content)
{
    void **number = table_slot_bytes(table, text_string(content), content->length);
    if (*number) {
        text_release(content);
        return (uintptr_t)*number;
    }
    *number = (void *)table->entries.count;
    if (field != PROFILE_STRING)
        add_number(content, ID, table->entries.count);
    add_part(&writer->profile, field, content);
    return table->entries.count;
}

static uint64_t string_index(struct writer *writer, const char *string)
{
    struct text text = {0};
    escape_plain(&text, string ? string : "");
    return intern(writer, &writer->strings, PROFILE_STRING, &text) - 1;
}

/* Addresses are the file's own, so each mapping starts at 0. */
static uint64_t mapping_id(struct writer *writer, const char *path)
{
    struct text mapping = {0};
    add_number(&mapping, MAPPING_LIMIT, INT64_MAX);
    add_number(&mapping, MAPPING_FILE, string_index(writer, path));
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
        add_number(&mapping, field, true);
    return intern(writer, &writer->mappings, PROFILE_MAPPING, &mapping);
}

/* pprof takes the first mapping for the program. After an exec, that is the last one to run. */
static void add_program(struct writer *writer, struct names *names)
{
    for (size_t id = names->images.count; id > 0; id--) {
        size_t count;
        const struct image_entry *entries = names_image(names, id, &count);
        for (size_t index = 0; index < count; index++) {
            struct binary *binary = names_binary(names, entries[index].object);
            if (binary && binary_is_executable(binary)) {
                mapping_id(writer, names->objects.items[entries[index].object].paths.bytes);
                return;
            }
        }
    }
}

static void add_line(struct writer *writer, struct text *location, const struct named_frame *frame)
{
    struct text function = {0}, line = {0};
    add_number(&function, FUNCTION_NAME, string_index(writer, frame->name));
    add_number(&function, FUNCTION_FILE, string_index(writer, frame->file));
    add_number(&line, LINE_FUNCTION,
               intern(writer, &writer->functions, PROFILE_FUNCTION, &function));
    add_number(&line, LINE_NUMBER, frame->line);
    add_part(location, LOCATION_LINE, &line);
}

/* A location is a frame with the calls that are inlined in it. */
static void add_locations(struct writer *writer, struct text *sample, const frame_list *frames)
{
    struct text ids = {0}, location = {0};
    VECTOR_EACH (frame, frames) {
        add_line(writer, &location, frame);
        if (frame->is_inlined)
            continue;
        add_number(&location, LOCATION_MAPPING, mapping_id(writer, frame->object));
        add_number(&location, LOCATION_ADDRESS, frame->file_address);
        add_varint(&ids, intern(writer, &writer->locations, PROFILE_LOCATION, &location));
        location = (struct text){0};
    }
    text_release(&location);
    add_part(sample, SAMPLE_LOCATIONS, &ids);
}

/* One sample has the stack's values in every metric; the first that has the stack writes it. */
static void add_sample(struct writer *writer, struct view *view, const struct metric *owner,
                       struct stack stack)
{
    struct text sample = {0}, values = {0};
    VECTOR_EACH (metric, &view->metrics) {
        const struct weight *weight = table_get_bytes(&metric->weights, stack.bytes, stack.size);
        if (weight && metric < owner) {
            text_release(&values);
            return;
        }
        add_varint(&values, weight ? weight->value : 0);
    }
    add_locations(writer, &sample, view_frames(view, stack));
    add_part(&sample, SAMPLE_VALUES, &values);
    add_part(&writer->profile, PROFILE_SAMPLE, &sample);
}

static void add_type(struct writer *writer, enum profile_field field, const char *name,
                     const char *unit)
{
    struct text type = {0};
    add_number(&type, TYPE_NAME, string_index(writer, name));
    add_number(&type, TYPE_UNIT, string_index(writer, unit));
    add_part(&writer->profile, field, &type);
}

/* Without the memory to compress it the profile stays as it is, which pprof reads too. */
static void add_compressed(struct text *out, const struct text *profile)
{
    enum {
        GZIP_WINDOW = MAX_WBITS + 16
    };
    z_stream stream = {.next_in = (const Bytef *)profile->bytes, .avail_in = profile->length};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        text_add_bytes(out, profile->bytes, profile->length);
        return;
    }
    for (int status = Z_OK; status == Z_OK;) {
        Bytef chunk[16 * 1024];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = deflate(&stream, Z_FINISH);
        text_add_bytes(out, chunk, sizeof chunk - stream.avail_out);
    }
    deflateEnd(&stream);
}

void pprof_write(struct view *view, struct text *out, uint64_t duration, int64_t period)
{
    struct writer writer = {0};
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    string_index(&writer, "");
    add_number(&writer.profile, PROFILE_TIME, now.tv_sec * 1000000000ULL + now.tv_nsec - duration);
    add_number(&writer.profile, PROFILE_DURATION, duration);
    if (view->metrics.count) {
        add_type(&writer, PROFILE_PERIOD_TYPE, view->metrics.items->name,
                 view->metrics.items->unit);
        add_number(&writer.profile, PROFILE_PERIOD, period ?: 1);
    }
    add_program(&writer, view->names);
    VECTOR_EACH (metric, &view->metrics) {
        add_type(&writer, PROFILE_SAMPLE_TYPE, metric->name, metric->unit);
        TABLE_EACH (entry, &metric->weights)
            add_sample(&writer, view, metric, ((const struct weight *)entry->value)->stack);
    }
    if (view->metrics.count) {
        uint64_t first = string_index(&writer, view->metrics.items->name);
        add_number(&writer.profile, PROFILE_DEFAULT_SAMPLE_TYPE, first);
    } else {
        add_type(&writer, PROFILE_SAMPLE_TYPE, "samples", "count");
    }
    add_compressed(out, &writer.profile);
    text_release(&writer.profile);
    table_release(&writer.strings);
    table_release(&writer.mappings);
    table_release(&writer.functions);
    table_release(&writer.locations);
}

static void finish(struct view *view)
{
    pprof_write(view, &view->out, view->end - view->start, 0);
}

const struct format_operations pprof_format = {
    .name = "pprof", .is_document = true, .is_binary = true, .finish = finish};
