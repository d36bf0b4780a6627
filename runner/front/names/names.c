/* Turning a stack of addresses into lines. The same frames come again and again, so each line is
   made once. */
#include "runner/front/names/names.h"

#include "runner/front/names/kernel_sources.h"
#include "runtime/stacks/frame_text.h"
#include "support/file.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_LINE = 16 * 1024,
    MOST_INLINED = 128,
    MOST_LINES = 200 * 1000,
};

void names_learn(struct names *names, struct message *message)
{
    if (message->kind == MESSAGE_IMAGE) {
        VECTOR_PUSH(&names->images, message->body);
        return;
    }
    while (names->objects.count <= message->number)
        VECTOR_PUSH(&names->objects, {.descriptor = -1});
    names->objects.items[message->number] =
        (struct named_object){.descriptor = message->descriptor, .paths = message->body};
}

struct binary *names_binary(struct names *names, uint64_t number)
{
    struct named_object *object = &names->objects.items[number];
    if (object->descriptor >= 0) {
        const char *path = object->paths.bytes, *root = path + strlen(path) + 1;
        object->binary =
            binary_open_descriptor(object->descriptor, path, *root ? root : NULL, NULL);
        object->descriptor = -1;
    }
    return object->binary;
}

const struct image_entry *names_image(const struct names *names, uint32_t id, size_t *count)
{
    const struct text *image =
        id && id <= names->images.count ? &names->images.items[id - 1] : NULL;
    *count = image ? image->length / sizeof(struct image_entry) : 0;
    return image ? (const struct image_entry *)image->bytes : NULL;
}

const struct image_entry *names_entry_at(const struct names *names, uint32_t id, uint64_t address)
{
    size_t count;
    const struct image_entry *entries = names_image(names, id, &count);
    for (size_t index = 0; index < count; index++)
        if (address >= entries[index].start && address < entries[index].end)
            return &entries[index];
    return NULL;
}

static size_t frame_count(size_t size)
{
    return (size - sizeof(struct ptap_stack_record)) / sizeof(uint64_t);
}

/* Its frames may not be named until the run is over. */
static void hold_perf_map(struct names *names, const struct ptap_stack_record *stack, size_t size)
{
    for (size_t index = 0; index < frame_count(size); index++)
        if (ptap_frame_kind(stack->frames[index]) == PTAP_FRAME_NATIVE &&
            !names_entry_at(names, stack->image, stack->frames[index] & ~PTAP_FRAME_RETURNS)) {
            perf_map_hold(&names->perf_maps, stack->pid);
            return;
        }
}

/* A module has room for only so many, so any more are forged. */
void names_define_stack(struct names *names, const struct ptap_stack_record *stack, size_t size)
{
    if (names->stack_bytes > PTAP_KNOWN_STACKS_SIZE)
        return;
    void **entry = table_slot_bytes(&names->stacks, &stack->serial, sizeof stack->serial);
    if (*entry)
        return;
    names->stack_bytes += size + sizeof(struct text);
    hold_perf_map(names, stack, size);
    struct text *known = *entry = arena_allocate(&names->arena, sizeof *known);
    known->bytes = memcpy(arena_allocate(&names->arena, size), stack, size);
    known->length = size;
}

const struct ptap_stack_record *names_known_stack(const struct names *names, uint32_t serial,
                                                  size_t *size)
{
    const struct text *known = table_get_bytes(&names->stacks, &serial, sizeof serial);
    *size = known ? known->length : 0;
    return known ? (const struct ptap_stack_record *)known->bytes : NULL;
}

/* All that is known of a frame: its own facts, and the calls that are inlined in it. */
struct frame_description {
    struct ptap_frame_facts facts;
    struct ptap_frame_facts inlined[MOST_INLINED];
    size_t inlined_count;
};

/* The line table gives the innermost function's line; each call gives that of the next. */
static void find_source(struct binary *binary, uint64_t address,
                        struct frame_description *description)
{
    struct ptap_frame_facts *facts = &description->facts;
    struct binary_inlined calls[MOST_INLINED];
    if (!binary_line_at(binary, address, &facts->file, &facts->line)) {
        facts->file = NULL;
        return;
    }
    description->inlined_count = binary_inlined_at(binary, address, calls, COUNT_OF(calls));
    for (size_t index = 0; index < description->inlined_count; index++) {
        description->inlined[index] = *facts;
        description->inlined[index].symbol = calls[index].name;
        facts->file = calls[index].call_file;
        facts->line = calls[index].call_line;
    }
}

static bool describe_language_frame(const struct language_frames *frames, uint64_t frame,
                                    struct frame_description *description)
{
    struct ptap_frame_facts *facts = &description->facts, outer;
    if (!language_frames_describe(frames, frame, facts))
        return false;
    while (description->inlined_count < MOST_INLINED &&
           language_frames_describe(frames, facts->inlined_in, &outer)) {
        description->inlined[description->inlined_count++] = *facts;
        *facts = outer;
    }
    return true;
}

static void take_symbol(struct ptap_frame_facts *facts, const struct binary_symbol *symbol)
{
    facts->symbol = symbol->name;
    facts->offset = facts->file_address - symbol->address;
    facts->size = symbol->size;
}

static void describe_kernel_frame(struct names *names, uint64_t frame, bool with_source,
                                  struct frame_description *description)
{
    struct ptap_frame_facts *facts = &description->facts;
    struct binary_symbol symbol;
    if (facts->address == PTAP_FRAME_BLOCKED) {
        *facts = (struct ptap_frame_facts){.symbol = BLOCKED_NAME};
        return;
    }
    facts->file_address = facts->address;
    uint64_t inside = facts->address - (frame & PTAP_FRAME_RETURNS ? 1 : 0), start;
    if (!kernel_symbol_at(&names->kernel, inside, &symbol, &facts->object))
        return;
    take_symbol(facts, &symbol);
    struct binary *binary =
        with_source ? kernel_sources_find(&names->kernel_sources, facts->object, &symbol, &start)
                    : NULL;
    if (binary)
        find_source(binary, inside - symbol.address + start, description);
}

static void describe_code(struct names *names, uint64_t number, uint64_t inside, bool with_source,
                          struct frame_description *description)
{
    struct ptap_frame_facts *facts = &description->facts;
    struct binary *binary = names_binary(names, number);
    struct binary_symbol symbol;
    facts->object = names->objects.items[number].paths.bytes;
    if (binary && binary_symbol_at(binary, inside, &symbol))
        take_symbol(facts, &symbol);
    if (binary && with_source)
        find_source(binary, inside, description);
}

static void describe_place(struct names *names, uint64_t frame, bool with_source,
                           struct frame_description *description)
{
    struct ptap_frame_facts *facts = &description->facts;
    uint64_t number = ((frame ^ PTAP_FRAME_IN_NO_FILE) >> PTAP_FILE_ADDRESS_BITS) - 1;
    facts->address = 0;
    facts->file_address = frame & ((1ULL << PTAP_FILE_ADDRESS_BITS) - 1);
    if (number < names->objects.count)
        describe_code(names, number, facts->file_address, with_source, description);
    else
        facts->symbol = "[generated code]";
}

static void describe_frame(struct names *names, const struct ptap_stack_record *stack,
                           uint64_t frame, bool with_source, struct frame_description *description)
{
    struct ptap_frame_facts *facts = &description->facts;
    *facts = (struct ptap_frame_facts){.address = ptap_frame_shown(frame)};
    description->inlined_count = 0;
    if (ptap_frame_kind(frame) == PTAP_FRAME_KERNEL) {
        describe_kernel_frame(names, frame, with_source, description);
        return;
    }
    if (describe_language_frame(&names->language_frames, frame, description))
        return;
    if (ptap_frame_is_in_file(frame)) {
        describe_place(names, frame, with_source, description);
        return;
    }
    uint64_t inside = facts->address - (frame & PTAP_FRAME_RETURNS ? 1 : 0);
    const struct image_entry *entry = names_entry_at(names, stack->image, inside);
    struct binary_symbol symbol;
    facts->file_address = facts->address - (entry ? entry->bias : 0);
    if (entry)
        describe_code(names, entry->object, inside - entry->bias, with_source, description);
    else if (perf_map_symbol_at(&names->perf_maps, stack->pid, inside, &symbol))
        take_symbol(facts, &symbol);
}

/* A name cannot break its line, or command a terminal. */
static void end_line(struct text *lines, size_t start)
{
    for (size_t index = start; index < lines->length; index++)
        if ((unsigned char)lines->bytes[index] < ' ')
            lines->bytes[index] = ' ';
    text_add_character(lines, '\n');
}

static void add_line(struct text *lines, const struct ptap_frame_facts *facts,
                     enum ptap_stack_style style)
{
    char bytes[LONGEST_LINE];
    struct ptap_frame_text text = {bytes, sizeof bytes, 0};
    ptap_frame_add_line(&text, facts, style);
    size_t start = lines->length;
    text_add_bytes(lines, bytes, text.length - 1);
    end_line(lines, start);
}

static void add_inlined_line(struct text *lines, const struct ptap_frame_facts *facts)
{
    size_t start = lines->length;
    text_add_format(lines, " 0x%" PRIx64 " : %s", facts->address, facts->symbol);
    if (facts->file)
        text_add_format(lines, " at %s:%u", facts->file, facts->line);
    text_add(lines, " (inlined)");
    end_line(lines, start);
}

static char *make_lines(struct names *names, const struct frame_description *description,
                        enum ptap_stack_style style)
{
    struct text lines = {0};
    for (size_t index = 0; index < description->inlined_count; index++) {
        if (description->inlined[index].language)
            add_line(&lines, &description->inlined[index], style);
        else
            add_inlined_line(&lines, &description->inlined[index]);
    }
    add_line(&lines, &description->facts, style);
    char *made = arena_string(&names->line_memory, lines.bytes);
    text_release(&lines);
    return made;
}

static const char *lines_for(struct names *names, const struct ptap_stack_record *stack,
                             uint64_t frame, enum ptap_stack_style style)
{
    if (names->lines.entries.count > MOST_LINES) {
        table_release(&names->lines);
        arena_release(&names->line_memory);
    }
    uint64_t key[] = {frame, (uint64_t)stack->image << 16 | style, stack->pid};
    void **lines = table_slot_bytes(&names->lines, key, sizeof key);
    if (!*lines) {
        struct frame_description description;
        describe_frame(names, stack, frame, style == PTAP_STACK_FILELINE, &description);
        *lines = make_lines(names, &description, style);
    }
    return *lines;
}

void names_print_stack(struct names *names, const struct ptap_stack_record *stack, size_t size,
                       enum ptap_stack_style style, struct text *text)
{
    for (size_t index = 0; index < frame_count(size); index++)
        text_add(text, lines_for(names, stack, stack->frames[index], style));
    text_add(text, ptap_stack_end_line(stack->end));
}

static const char *label_of(struct names *names, const struct ptap_frame_facts *facts)
{
    if (!facts->language || !facts->file)
        return NULL;
    const char *file = file_name(facts->file);
    return facts->line ? arena_format(&names->arena, "%s (%s:%u)", facts->symbol, file, facts->line)
                       : arena_format(&names->arena, "%s (%s)", facts->symbol, file);
}

static void add_frame(struct names *names, frame_list *frames, const struct ptap_frame_facts *facts,
                      enum ptap_frame_kind kind, bool is_inlined)
{
    const char *name = facts->symbol, *object = facts->object;
    if (!name && object)
        name = *object == '[' ? object : arena_format(&names->arena, "[%s]", file_name(object));
    VECTOR_PUSH_IN(&names->arena, frames,
                   {name ? name : "[unknown]", object, facts->file, facts->address,
                    facts->file_address, facts->line, is_inlined, kind, facts->language,
                    label_of(names, facts)});
}

static const frame_list *frames_for(struct names *names, const struct ptap_stack_record *stack,
                                    uint64_t frame)
{
    uint64_t key[] = {frame, (uint64_t)stack->image << 32 | stack->pid};
    void **frames = table_slot_bytes(&names->frames, key, sizeof key);
    if (!*frames) {
        struct frame_description description;
        /* The kernel's debuginfo is large, so only a script that asks for its lines has it read. */
        describe_frame(names, stack, frame, ptap_frame_kind(frame) != PTAP_FRAME_KERNEL,
                       &description);
        *frames = arena_allocate(&names->arena, sizeof(frame_list));
        for (size_t index = 0; index < description.inlined_count; index++)
            add_frame(names, *frames, &description.inlined[index], ptap_frame_kind(frame), true);
        add_frame(names, *frames, &description.facts, ptap_frame_kind(frame), false);
    }
    return *frames;
}

void names_list_frames(struct names *names, const struct ptap_stack_record *stack, size_t size,
                       frame_list *frames)
{
    for (size_t index = 0; index < frame_count(size); index++) {
        const frame_list *known = frames_for(names, stack, stack->frames[index]);
        VECTOR_EACH (frame, known)
            VECTOR_PUSH(frames, *frame);
    }
    if (stack->end != PTAP_STACK_COMPLETE)
        VECTOR_PUSH(frames,
                    {.name = stack->end == PTAP_STACK_BROKEN ? "[stack broken]" : "[stack cut]"});
}

void names_release(struct names *names)
{
    VECTOR_EACH (object, &names->objects) {
        if (object->descriptor >= 0)
            close(object->descriptor);
        if (object->binary)
            binary_close(object->binary);
        text_release(&object->paths);
    }
    VECTOR_EACH (image, &names->images)
        text_release(image);
    VECTOR_RELEASE(&names->objects);
    VECTOR_RELEASE(&names->images);
    table_release(&names->lines);
    arena_release(&names->line_memory);
    table_release(&names->stacks);
    table_release(&names->frames);
    language_frames_release(&names->language_frames);
    perf_maps_release(&names->perf_maps);
    kernel_symbols_release(&names->kernel);
    kernel_sources_release(names->kernel_sources);
    arena_release(&names->arena);
}
