/* Call frame information: the entries of .eh_frame and .debug_frame, and the rules that they give.
 */
#ifndef PTAP_BINARY_DWARF_FRAMES_H
#define PTAP_BINARY_DWARF_FRAMES_H

#include "abi/tables.h"
#include "binary/dwarf/debuginfo.h"
#include "binary/elf/state.h"
#include "support/byte_reader.h"

/* A common information entry. */
struct frame_common {
    uint64_t code_factor, return_register;
    int64_t data_factor;
    const uint8_t *program, *program_end;
    uint64_t section_shift; /* what turns a pointer into the section into an address */
    uint8_t address_encoding;
    uint8_t handlers_encoding; /* of an entry's pointer to its table of landing pads, or 0xff */
    bool has_augmentation, is_signal_frame;
};

/* A value in one of the DW_EH_PE formats, whatever it is relative to. */
uint64_t read_encoded(struct byte_reader *reader, uint8_t encoding);
uint64_t read_frame_address(struct byte_reader *reader, const struct frame_common *common);

/* Fills `binary->frames`, sorted and without overlaps. */
void binary_read_frames(struct binary *binary);
/* The entry that covers `address`, or NULL. */
const struct frame_entry *binary_frame_entry(struct binary *binary, uint64_t address);

/* How to get from the code at one address to its caller. It has no padding, so it can be a key. */
struct frame_state {
    struct ptap_unwind_step steps[PTAP_UNWIND_CFA + 1]; /* by target */
    uint64_t changed;                                   /* a bit for each step that is in use */
    uint32_t is_signal_frame, is_inferred;
};

/* An unwind table in the making. Rows are added in order of address. */
struct unwind_builder {
    uint64_t base;
    VECTOR(struct ptap_unwind_row) rows;
    VECTOR(struct ptap_unwind_rule) rules;
    VECTOR(struct ptap_unwind_step) steps;
    struct text expressions;
    struct table known_rules, known_expressions;
};

void unwind_add_row(struct unwind_builder *builder, uint64_t address,
                    const struct frame_state *state);
/* Drops the rows that start at `address` or above. */
void unwind_take_back(struct unwind_builder *builder, uint64_t address);
/* Code without a rule. With `lost`, it is known not to keep a frame pointer. */
void unwind_add_gap(struct unwind_builder *builder, uint64_t address, bool lost);
int32_t unwind_add_expression(struct unwind_builder *builder, const uint8_t *bytes, size_t size);

/* Adds the rows that an entry's program describes. */
void frame_run_program(struct binary *binary, const struct frame_entry *entry,
                       struct unwind_builder *builder);

#endif
