/* Line tables: the line of one address, and the whole of them compiled for the runtime. */
#include "binary/dwarf/lines.h"

#include "abi/tables.h"
#include "binary/elf/state.h"
#include "support/order.h"
#include "support/table.h"

#include <dwarf.h>
#include <string.h>

bool line_reader_open(struct line_reader *reader, Dwarf_Die *unit)
{
    if (dwarf_getsrclines(unit, &reader->lines, &reader->count) != 0)
        reader->count = 0;
    return reader->count;
}

struct line_row line_reader_row(const struct line_reader *reader, size_t index)
{
    Dwarf_Line *line = dwarf_onesrcline(reader->lines, index);
    struct line_row row = {.file = dwarf_linesrc(line, NULL, NULL) ?: ""};
    int number = 0, column = 0;
    dwarf_lineaddr(line, &row.address);
    dwarf_lineno(line, &number);
    dwarf_linebeginstatement(line, &row.statement);
    dwarf_lineendsequence(line, &row.ends_sequence);
    dwarf_linecol(line, &column);
    row.line = number;
    row.column = column;
    return row;
}

size_t line_reader_seek(const struct line_reader *reader, uint64_t address)
{
    return COUNT_WHILE(row, reader->count, line_reader_row(reader, row).address < address);
}

static const char *unit_full_path(Dwarf_Die *unit, const char *file, struct arena *arena)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
    if (file[0] == '/' || !folder || folder[0] != '/')
        return file;
    return arena_format(arena, "%s/%s", folder, file + (strncmp(file, "./", 2) == 0 ? 2 : 0));
}

const char *binary_full_path(struct binary *binary, Dwarf_Die *unit, const char *file)
{
    void **known = table_slot_bytes(&binary->full_paths, &file, sizeof file);
    if (!*known)
        *known = (void *)unit_full_path(unit, file, &binary->arena);
    return *known;
}

/* Of the rows at one address, which end before `next`, the last statement, as gdb chooses. */
static struct line_row choose_row(const struct line_reader *reader, size_t next)
{
    struct line_row last = line_reader_row(reader, next - 1), row = last;
    while (!row.statement && --next) {
        row = line_reader_row(reader, next - 1);
        if (row.address != last.address || row.ends_sequence)
            return last;
    }
    return row.statement ? row : last;
}

bool binary_line_at(struct binary *binary, uint64_t address, const char **file, unsigned *line)
{
    Dwarf_Die unit;
    struct line_reader reader;
    if (!binary_unit_at(binary, address, &unit) || !line_reader_open(&reader, &unit))
        return false;
    size_t next = line_reader_seek(&reader, address + 1);
    if (!next)
        return false;
    struct line_row row = choose_row(&reader, next);
    if (row.ends_sequence || !row.line)
        return false;
    *file = binary_full_path(binary, &unit, row.file);
    *line = row.line;
    return true;
}

struct line_compiler {
    struct binary *binary;
    uint64_t base;
    VECTOR(struct ptap_line) rows;
    struct table offsets; /* of the file names, plus one */
    struct text names;
};

static uint32_t name_offset(struct line_compiler *compiler, const char *path)
{
    void **offset = table_slot(&compiler->offsets, path);
    if (!*offset) {
        *offset = (void *)(compiler->names.length + 1);
        text_add_bytes(&compiler->names, path, strlen(path) + 1);
    }
    return (uintptr_t)*offset - 1;
}

static void compile_unit(struct line_compiler *compiler, Dwarf_Die unit)
{
    struct line_reader reader;
    if (!line_reader_open(&reader, &unit))
        return;
    const char *file = NULL;
    struct ptap_line last = {0};
    for (size_t next = 1; next <= reader.count; next++) {
        uint64_t address = line_reader_row(&reader, next - 1).address;
        if (next < reader.count && line_reader_row(&reader, next).address == address)
            continue;
        struct line_row row = choose_row(&reader, next);
        struct ptap_line line = {address - compiler->base, last.file, row.line};
        if (row.ends_sequence)
            line.line = 0;
        else if (!binary_is_code(compiler->binary, address))
            continue;
        if (row.file != file)
            line.file = name_offset(compiler, binary_full_path(compiler->binary, &unit, row.file));
        file = row.file;
        if (line.line != last.line || line.file != last.file)
            VECTOR_PUSH(&compiler->rows, line);
        last = line;
    }
}

/* Where one unit's code ends and another's starts, the start comes last and wins. */
static int compare_lines(const void *left_item, const void *right_item)
{
    const struct ptap_line *left = left_item, *right = right_item;
    return COMPARE(left->offset, right->offset) ?: COMPARE(left->line, right->line);
}

void compile_line_table(struct binary *binary, struct text *table)
{
    struct line_compiler compiler = {.binary = binary, .base = binary->segments.items->address};
    size_t count;
    const Dwarf_Die *units = binary_units(binary, &count);
    for (size_t i = 0; i < count; i++)
        compile_unit(&compiler, units[i]);
    VECTOR_SORT(&compiler.rows, compare_lines);
    if (compiler.rows.count) {
        struct ptap_line_table header = {.base = compiler.base, .count = compiler.rows.count};
        text_add_bytes(table, &header, sizeof header);
        text_add_bytes(table, compiler.rows.items, header.count * sizeof *header.lines);
        text_add_bytes(table, compiler.names.bytes, compiler.names.length);
    }
    VECTOR_RELEASE(&compiler.rows);
    table_release(&compiler.offsets);
    text_release(&compiler.names);
}
