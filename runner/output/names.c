/* Turning a stack of addresses into lines. The same frames come again and again, so each line is
   made once. */
#include "runner/output/names.h"

#include "runtime/core/frame_text.h"

#include <string.h>
#include <unistd.h>

enum {
    LONGEST_LINE = 16 * 1024,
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

static struct binary *binary_of(struct named_object *object)
{
    if (object->descriptor >= 0) {
        const char *path = object->paths.bytes, *root = path + strlen(path) + 1;
        object->binary =
            binary_open_descriptor(object->descriptor, path, *root ? root : NULL, NULL);
        object->descriptor = -1;
    }
    return object->binary;
}

static const struct image_entry *entry_at(const struct names *names, uint32_t id, uint64_t address)
{
    if (id == 0 || id > names->images.count)
        return NULL;
    const struct text *image = &names->images.items[id - 1];
    const struct image_entry *entries = (const struct image_entry *)image->bytes;
    for (size_t index = 0; index < image->length / sizeof *entries; index++)
        if (address >= entries[index].start && address < entries[index].end)
            return &entries[index];
    return NULL;
}

static void find_facts(struct names *names, const struct ptap_stack_record *stack, uint64_t frame,
                       struct ptap_frame_facts *facts)
{
    *facts = (struct ptap_frame_facts){.address = frame & ~PTAP_FRAME_RETURNS};
    uint64_t inside = facts->address - (frame & PTAP_FRAME_RETURNS ? 1 : 0);
    const struct image_entry *entry = entry_at(names, stack->image, inside);
    if (!entry)
        return;
    struct named_object *object = &names->objects.items[entry->object];
    struct binary *binary = binary_of(object);
    struct binary_symbol symbol;
    facts->object = object->paths.bytes;
    facts->file_address = facts->address - entry->bias;
    if (binary && binary_symbol_at(binary, inside - entry->bias, &symbol)) {
        facts->symbol = symbol.name;
        facts->offset = facts->file_address - symbol.address;
        facts->size = symbol.size;
    }
    if (binary && stack->style == PTAP_STACK_FILELINE &&
        !binary_line_at(binary, inside - entry->bias, &facts->file, &facts->line))
        facts->file = NULL;
}

static const char *line_for(struct names *names, const struct ptap_stack_record *stack,
                            uint64_t frame)
{
    if (names->lines.entries.count > MOST_LINES) {
        table_release(&names->lines);
        arena_release(&names->line_memory);
    }
    uint64_t key[] = {frame, (uint64_t)stack->image << 16 | stack->style};
    void **line = table_place_bytes(&names->lines, key, sizeof key);
    if (!*line) {
        char bytes[LONGEST_LINE];
        struct ptap_frame_text text = {bytes, sizeof bytes, 0};
        struct ptap_frame_facts facts;
        find_facts(names, stack, frame, &facts);
        ptap_frame_add_line(&text, &facts, stack->style);
        bytes[text.length - 1] = '\n';
        *line = arena_string(&names->line_memory, bytes);
    }
    return *line;
}

void names_print_stack(struct names *names, const struct ptap_stack_record *stack, size_t size,
                       struct text *text)
{
    if (size < sizeof *stack)
        return;
    for (size_t index = 0; index < (size - sizeof *stack) / sizeof *stack->frames; index++)
        text_add(text, line_for(names, stack, stack->frames[index]));
    text_add(text, ptap_stack_end_line(stack->end));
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
}
