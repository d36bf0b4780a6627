/* --format=callgrind: a profile for KCachegrind and callgrind_annotate. The format's names have no
   escapes, but each may be given a number, which also keeps a leading "(" from being misread. */
#include "runner/front/views/escape.h"
#include "runner/front/views/format.h"
#include "runner/front/views/frames.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define UNKNOWN "???"

struct writer {
    struct text *out;
    struct table objects, files, functions; /* each has its number, from 1 */
    struct named_frame current;             /* the function that costs go to */
    const char *file;                       /* and the source of their lines */
};

static void write_name(struct writer *writer, const char *key, struct table *numbers,
                       const char *name)
{
    void **number = table_slot(numbers, name ?: UNKNOWN);
    bool is_new = !*number;
    if (is_new)
        *number = (void *)numbers->entries.count;
    text_add_format(writer->out, "%s=(%zu)%s", key, (size_t)*number, is_new ? " " : "");
    escape_plain(writer->out, is_new ? name ?: UNKNOWN : "");
    text_add_character(writer->out, '\n');
}

static bool differ(const char *left, const char *right)
{
    return strcmp(left ?: "", right ?: "") != 0;
}

static bool is_same_function(const struct named_frame *left, const struct named_frame *right)
{
    return !differ(left->name, right->name) && !differ(left->object, right->object) &&
           !differ(left->file, right->file);
}

/* `inner` is the innermost of the frames that are inlined in the function, or the function itself.
 */
static void move_to(struct writer *writer, const struct named_frame *function,
                    const struct named_frame *inner)
{
    if (!is_same_function(function, &writer->current)) {
        write_name(writer, "ob", &writer->objects, function->object);
        write_name(writer, "fl", &writer->files, function->file);
        write_name(writer, "fn", &writer->functions, function->name);
        writer->current = *function;
        writer->file = function->file;
    }
    if (differ(inner->file, writer->file))
        write_name(writer, "fi", &writer->files, inner->file);
    writer->file = inner->file;
}

/* A stack says nothing of how many calls there were, so each counts as one. */
static void write_call(struct writer *writer, const struct named_frame *callee)
{
    write_name(writer, "cob", &writer->objects, callee->object);
    write_name(writer, "cfi", &writer->files, callee->file);
    write_name(writer, "cfn", &writer->functions, callee->name);
    text_add_format(writer->out, "calls=1 0x%" PRIx64 " %u\n", callee->file_address, callee->line);
}

static void write_stack(struct writer *writer, const frame_list *frames, size_t column,
                        int64_t value)
{
    const struct named_frame *inner = frames->items, *callee = NULL;
    VECTOR_EACH (frame, frames) {
        if (frame->is_inlined)
            continue;
        /* Direct recursion, or code with no symbols, would count many times over. */
        if (callee && is_same_function(frame, callee)) {
            inner = frame + 1;
            continue;
        }
        move_to(writer, frame, inner);
        if (callee)
            write_call(writer, callee);
        text_add_format(writer->out, "0x%" PRIx64 " %u", inner->file_address, inner->line);
        for (size_t before = 0; before < column; before++)
            text_add(writer->out, " 0");
        text_add_format(writer->out, " %" PRId64 "\n", value);
        callee = frame;
        inner = frame + 1;
    }
}

/* An event's name is one word of letters and digits. */
static void write_event_name(struct text *out, const char *name)
{
    text_add(out, isalpha((unsigned char)*name) ? " " : " M");
    for (const char *at = name; *at; at++)
        if (isalnum((unsigned char)*at))
            text_add_character(out, (char)(at > name && at[-1] == ' ' ? toupper(*at) : *at));
}

static void finish(struct view *view)
{
    struct writer writer = {.out = &view->out};
    struct text totals = {0};
    text_add(writer.out, "# callgrind format\nversion: 1\ncreator: ptap\npositions: instr line\n"
                         "events:");
    VECTOR_EACH (metric, &view->metrics)
        write_event_name(writer.out, metric->name);
    text_add(writer.out, view->metrics.count ? "\n" : " samples\n");
    VECTOR_EACH (metric, &view->metrics) {
        uint64_t total = 0;
        TABLE_EACH (entry, &metric->weights) {
            const struct weight *weight = entry->value;
            if (weight->value <= 0)
                continue;
            write_stack(&writer, view_frames(view, weight->stack), metric - view->metrics.items,
                        weight->value);
            total += weight->value;
        }
        text_add_format(&totals, " %" PRIu64, total);
    }
    text_add_format(writer.out, "totals:%s\n", totals.bytes ?: " 0");
    text_release(&totals);
    table_release(&writer.objects);
    table_release(&writer.files);
    table_release(&writer.functions);
}

const struct format_operations callgrind_format = {
    .name = "callgrind", .is_document = true, .finish = finish};
