/* Reads the names and the frame sizes of a Go program's functions. */
#include "binary/elf/go_table.h"
#include "binary/elf/state.h"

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
    uint64_t name = header->names + record->name,
             program = header->programs + record->stack_program;
    if (name >= table->size || !memchr(bytes + name, 0, table->size - name) ||
        program >= table->size)
        return false;
    *function = (struct go_function){
        (const char *)bytes + name,
        table->text + line[0],
        table->text + line[2],
        {bytes + program, record->stack_program ? bytes + table->size : bytes + program, false},
        record->rest[header->magic == GO_MAGIC_1_18 ? 1 : 5],
        record->arguments};
    return true;
}

bool go_table_argument_size(const struct binary *binary, uint64_t entry, uint64_t *size)
{
    const struct go_table *table = &binary->go_table;
    struct go_function function;
    size_t low = 0, high = go_function_count(table);
    while (low < high && go_function_read(table, low + (high - low) / 2, &function)) {
        *size = function.argument_size;
        if (function.start == entry)
            return true;
        if (function.start < entry)
            low += (high - low) / 2 + 1;
        else
            high = low + (high - low) / 2;
    }
    return false;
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
