/* The tables that binary/ compiles from an ELF file and the runtime reads. They hold no pointers.
   An `offset` is an address in the file less the table's `base`. */
#ifndef PTAP_ABI_TABLES_H
#define PTAP_ABI_TABLES_H

#include "abi/types.h"
#include "machine/abi/unwind.h"

/* Part of the name under which a table is cached: change it with any layout or meaning here. */
#define PTAP_TABLES_VERSION 5

/* DWARF's numbers for the registers that the unwinder follows. The last is the return address. */
enum {
    PTAP_UNWIND_FRAME_POINTER = PTAP_FP,
    PTAP_UNWIND_STACK_POINTER = PTAP_SP,
    PTAP_UNWIND_PC = PTAP_PC,
    PTAP_UNWIND_REGISTERS,
    PTAP_UNWIND_CFA = PTAP_UNWIND_REGISTERS, /* the canonical frame address */
};

enum ptap_step_kind {
    PTAP_STEP_UNDEFINED,
    PTAP_STEP_SAVED,            /* in memory at the CFA plus `operand` */
    PTAP_STEP_OFFSET,           /* the CFA plus `operand` */
    PTAP_STEP_REGISTER,         /* register `source` plus `operand` */
    PTAP_STEP_SAVED_EXPRESSION, /* in memory at the value of the expression */
    PTAP_STEP_EXPRESSION,       /* `size` bytes of DWARF, at `operand` among the expressions */
};

/* How to find the CFA, or what one register held in the caller. */
struct ptap_unwind_step {
    uint8_t target, kind;
    union {
        uint16_t source, size;
    };
    int32_t operand;
};

enum ptap_rule_kind {
    PTAP_RULE_NONE,       /* nothing is known of this code */
    PTAP_RULE_FROM_STACK, /* The CFA is the stack pointer plus `frame_size`, */
    PTAP_RULE_FROM_FRAME, /* or the frame pointer plus that; the return address is in the frame. */
    PTAP_RULE_OUTERMOST,
    PTAP_RULE_GENERAL, /* only the steps tell */
    PTAP_RULE_SIGNAL,  /* likewise, and the next frame was interrupted rather than calling */
    PTAP_RULE_LOST,    /* no rule, and no frame pointer either */
    PTAP_RULE_IN_LINK, /* As PTAP_RULE_FROM_STACK, but the return address is still in its register.
                        */
};

struct ptap_unwind_rule {
    union ptap_quick_rule quick;
    uint32_t first_step; /* the CFA's step is first; other registers are unchanged */
    uint16_t step_count;
    uint16_t is_inferred; /* from the instructions, since the file says nothing of this code */
};

/* A row holds from its offset up to the next row's. */
struct ptap_unwind_row {
    uint32_t offset, rule;
};

/* The rows are followed by the rules, the steps and the bytes of the expressions. */
struct ptap_unwind_table {
    uint64_t base;
    uint32_t row_count, rule_count, step_count, expression_size;
    struct ptap_unwind_row rows[];
};

/* A symbol holds from its offset up to `end`; none overlap. One with others inside it appears in
   several pieces, each with its true `start`. */
struct ptap_symbol {
    uint32_t offset, end;
    uint32_t start, size, name;
};

/* Where an object that holds the C library keeps errno: at `distance` from the thread pointer, and
   further by the word that the loader has put at `slot`, if that is not 0. Other objects have 0 in
   both. */
struct ptap_errno_place {
    int64_t distance;
    uint64_t slot;
};

/* The symbols are followed by their names. */
struct ptap_symbol_table {
    uint64_t base, size; /* of the whole object, with its data */
    struct ptap_errno_place errno_place;
    uint64_t count;
    struct ptap_symbol symbols[];
};

/* A line holds up to the next one's offset. Line 0 is no line. */
struct ptap_line {
    uint32_t offset, file, line;
};

/* The lines are followed by the names of the files. */
struct ptap_line_table {
    uint64_t base, count;
    struct ptap_line lines[];
};

/* Of items that start with a uint32_t offset and are sorted by it, the last that is at or below
   `offset`; or NULL. */
static inline const void *ptap_table_find(const void *items, size_t count, size_t size,
                                          uint64_t offset)
{
    const char *item = items;
    if (!count || offset >> 32 || *(const uint32_t *)item > offset)
        return NULL;
    while (count > 1) {
        size_t half = count / 2;
        if (*(const uint32_t *)(item + half * size) <= offset)
            item += half * size;
        count -= half;
    }
    return item;
}

static inline const struct ptap_unwind_rule *
ptap_unwind_rules(const struct ptap_unwind_table *table)
{
    return (const struct ptap_unwind_rule *)(table->rows + table->row_count);
}

/* The rule at an address of the file, or NULL. So may the table be. */
static inline const struct ptap_unwind_rule *
ptap_unwind_rule_at(const struct ptap_unwind_table *table, uint64_t address)
{
    const struct ptap_unwind_row *row =
        table ? ptap_table_find(table->rows, table->row_count, sizeof *row, address - table->base)
              : NULL;
    return row ? ptap_unwind_rules(table) + row->rule : NULL;
}

#endif
