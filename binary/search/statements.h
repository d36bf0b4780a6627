/* The statements of a machine function: where its line table says that each starts, and to which
   inlined copy each belongs. */
#ifndef PTAP_BINARY_SEARCH_STATEMENTS_H
#define PTAP_BINARY_SEARCH_STATEMENTS_H

#include "binary/dwarf/functions.h"

/* A row of the line table that begins a statement. */
struct statement {
    uint64_t address;
    const char *file;
    unsigned line, column;
    uint32_t order; /* in the table: one address can hold several statements */
    struct function_copy *owner;
    bool continues; /* it is reached from an earlier one of its line with no other line between */
};

/* The statements of one machine function, by address. */
struct statement_table {
    struct binary *binary;
    struct function_copy *machine;
    VECTOR(struct statement) statements;
    bool marks_every_statement;
};

/* Release `statements` afterwards. */
void body_read(struct statement_table *body, struct binary *binary, struct function_copy *machine);
bool statements_share_line(const struct statement *left, const struct statement *right);
/* Follows the code from a statement until other lines start. One macro can hold many statements. */
void body_mark_continuations(struct statement_table *body, const struct statement *origin);
/* Whether the next line starts at the same address. gcc can leave the empty last statement of a
   macro on a path that skips the macro. */
bool statement_is_empty(struct statement_table *body, const struct statement *statement);
/* Whether the statement is gcc's mark for the entry of its inlined owner. Where unrolling has
   duplicated a copy, the DWARF has one entry for it, but each duplicate has such a mark. */
bool statement_marks_entry(const struct statement_table *body, const struct statement *statement);

#endif
