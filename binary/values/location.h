/* Where a value lies at one point of a program: in pieces of memory, registers and computed
   values. Also the frame, which is the setting in which locations are worked out. */
#ifndef PTAP_BINARY_VALUES_LOCATION_H
#define PTAP_BINARY_VALUES_LOCATION_H

#include "binary/dwarf/catalog.h"
#include "binary/dwarf/point.h"
#include "binary/values/term.h"

enum piece_kind {
    PIECE_ABSENT,
    PIECE_MEMORY,   /* at the address `term` */
    PIECE_REGISTER, /* `number` */
    PIECE_VALUE,    /* `term` itself */
    PIECE_BYTES,    /* `number` constant `bytes` */
    PIECE_POINTER, /* a pointer that was optimised out, to byte `number` of the variable `target` */
};

#define PIECE_WHOLE (1ULL << 62) /* the size of a piece that is all of its location */

struct piece {
    enum piece_kind kind;
    uint64_t bits;
    uint64_t skip; /* the bits of the source that come before the piece */
    const struct term *term;
    uint64_t number;
    const uint8_t *bytes;
    Dwarf_Die target;
};

struct location {
    VECTOR(struct piece) pieces;
};

struct frame {
    struct terms *terms;
    struct arena *arena; /* for locations */
    struct catalog *catalog;
    const struct term *bias; /* of the catalog's binary */
    /* If pieces of that binary are loaded apart: the bias of one address, or NULL if it has none.
     */
    const struct term *(*bias_at)(struct frame *frame, uint64_t address);
    void *owner;              /* for that */
    struct code_point *point; /* described, and in that binary; or NULL */
    /* While this is set, locations are worked out as they will be after the prologue. */
    const struct prologue *prologue;
    unsigned nesting;
    bool takes_unset; /* a local at the entry may be given the slot that it is about to have */
    bool is_unset;    /* that was done */

    /* Why the last call failed. */
    struct failure failure;
    bool is_absent; /* the value exists in the source, but cannot be had here */
    struct near_names near;
};

#define frame_fail(frame, ...) fail(&(frame)->failure, __VA_ARGS__)
#define frame_absent(frame, ...) ((frame)->is_absent = true, frame_fail(frame, __VA_ARGS__))

/* Where an address of the frame's binary is at run time. NULL on failure. */
const struct term *frame_relocate(struct frame *frame, uint64_t address);
/* Whether no instruction of the machine function has run. A return point stands for its entry. */
bool frame_is_at_entry(const struct frame *frame);
/* Whether the point's machine function ever moves the stack pointer. */
bool point_has_frame(struct code_point *point);

struct location location_whole(struct frame *frame, struct piece piece);
struct location location_in_memory(struct frame *frame, const struct term *address);
void location_add(struct frame *frame, struct location *location, struct piece piece);
/* The pieces of `bits` bits from `offset` on. What the location lacks is absent. */
struct location location_slice(struct frame *frame, const struct location *location,
                               uint64_t offset, uint64_t bits);
bool location_is_absent(const struct location *location);

/* These return NULL on failure. `bits` is 1 to 64. */
const struct term *location_read(struct frame *frame, const struct location *location,
                                 uint64_t offset, unsigned bits);
const struct term *location_address(struct frame *frame, const struct location *location,
                                    uint64_t offset, uint64_t bits);
/* A term that stores the low `bits` of `value`. */
const struct term *location_write(struct frame *frame, const struct location *location,
                                  uint64_t offset, unsigned bits, const struct term *value);

#endif
