/* A compilation unit's line table. */
#ifndef PTAP_BINARY_DWARF_LINES_H
#define PTAP_BINARY_DWARF_LINES_H

#include "binary/dwarf/debuginfo.h"
#include "support/text.h"
#include "support/vector.h"

struct line_row {
    uint64_t address;
    const char *file; /* as the unit has it: see binary_full_path() */
    unsigned line, column;
    bool statement, ends_sequence;
};

/* The rows come in order of address. */
struct line_reader {
    Dwarf_Lines *lines;
    size_t count;
};

bool line_reader_open(struct line_reader *reader, Dwarf_Die *unit);
struct line_row line_reader_row(const struct line_reader *reader, size_t index);
/* The index of the first row at or above `address`. */
size_t line_reader_seek(const struct line_reader *reader, uint64_t address);

/* `file`, made absolute by the folder in which the unit was compiled, if that is known. */
const char *binary_full_path(struct binary *binary, Dwarf_Die *unit, const char *file);

/* For binary_compile_table(). It leaves `table` empty if the binary has no lines. */
void compile_line_table(struct binary *binary, struct text *table);

#endif
