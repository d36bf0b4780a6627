/* Reads the names and the frame sizes of a Go program's functions. */
#include "binary/elf/go_table.h"
#include "binary/elf/state.h"
#include "machine/binary/instruction.h"

#include <string.h>

/* From 1.20 the line of the function's start follows; then a kind and the flags, a byte each. */
struct go_record {
    uint32_t entry, name, arguments, defer_return, stack_program, file_program, line_program;
    uint32_t program_count, unit;
    uint8_t rest[6];
} __attribute__((packed));

size_t go_function_count(const struct go_table *table)
{
    return table->header ? table->header->function_count : 0;
}

bool binary_has_go_table(const struct binary *binary)
{
    return binary->go_table.header;
}

static struct byte_reader program_at(const struct go_table *table, uint32_t offset)
{
    const uint8_t *bytes = (const uint8_t *)table->header;
    uint64_t start = table->header->programs + offset;
    return offset && start < table->size
               ? (struct byte_reader){bytes + start, bytes + table->size, false}
               : (struct byte_reader){bytes, bytes, false};
}

bool go_function_read(const struct go_table *table, size_t number, struct go_function *function)
{
    const struct go_header *header = table->header;
    const uint8_t *bytes = (const uint8_t *)header;
    uint32_t line[3]; /* its entry, its record, and the next one's entry */
    memcpy(line, bytes + header->functions + 2 * sizeof *line * number, sizeof line);
    if (header->functions + line[1] + sizeof(struct go_record) > table->size || line[0] >= line[2])
        return false;
    const struct go_record *record =
        (const struct go_record *)(bytes + header->functions + line[1]);
    bool is_old = header->magic == GO_MAGIC_1_18;
    /* The offsets of the other programs follow the record, and the first is for preemption. */
    uint64_t name = header->names + record->name,
             others =
                 header->functions + line[1] + offsetof(struct go_record, rest) + (is_old ? 4 : 8);
    uint32_t preemption = 0;
    if (name >= table->size || !memchr(bytes + name, 0, table->size - name) ||
        header->programs + record->stack_program >= table->size)
        return false;
    if (record->program_count && others + sizeof preemption <= table->size)
        memcpy(&preemption, bytes + others, sizeof preemption);
    *function = (struct go_function){.name = (const char *)bytes + name,
                                     .start = table->text + line[0],
                                     .end = table->text + line[2],
                                     .stack_program = program_at(table, record->stack_program),
                                     .preemption_program = program_at(table, preemption),
                                     .flags = record->rest[is_old ? 1 : 5],
                                     .argument_size = record->arguments};
    return true;
}

bool go_function_around(const struct go_table *table, uint64_t address,
                        struct go_function *function)
{
    size_t low = 0, high = go_function_count(table);
    while (low < high && go_function_read(table, low + (high - low) / 2, function)) {
        if (address >= function->end)
            low += (high - low) / 2 + 1;
        else if (address < function->start)
            high = low + (high - low) / 2;
        else
            return true;
    }
    return false;
}

/* A program is pairs of a change in the value, with its sign in the lowest bit, and the length of
   code for which the result holds. Only the first change may be 0. */
bool go_stretch_next(const struct go_function *function, struct byte_reader *program,
                     struct go_stretch *stretch)
{
    uint64_t change = read_unsigned(program);
    uint64_t length = change || stretch->end == function->start ? read_unsigned(program) : 0;
    if (!length || length > (function->end - stretch->end) / INSTRUCTION_LEAST_SIZE)
        return false;
    uint32_t value = stretch->value + (change & 1 ? ~(change >> 1) : change >> 1);
    *stretch = (struct go_stretch){stretch->end, stretch->end + length * INSTRUCTION_LEAST_SIZE,
                                   (int32_t)value};
    return true;
}

bool go_table_argument_size(const struct binary *binary, uint64_t entry, uint64_t *size)
{
    struct go_function function;
    if (!go_function_around(&binary->go_table, entry, &function) || function.start != entry)
        return false;
    *size = function.argument_size;
    return true;
}

void go_table_add_symbols(const struct binary *binary, struct symbol_list *list)
{
    const struct go_table *table = &binary->go_table;
    struct go_function function;
    for (size_t i = 0; i < go_function_count(table); i++)
        if (go_function_read(table, i, &function) && binary_is_code(binary, function.start))
            VECTOR_PUSH(&list->symbols, {.address = function.start,
                                         .size = function.end - function.start,
                                         .name = function.name,
                                         .type = STT_FUNC,
                                         .code = true});
}
