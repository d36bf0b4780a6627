/* The state in which a prologue is followed, for the machine's part of that. */
#ifndef PTAP_BINARY_CONVENTIONS_PROLOGUE_H
#define PTAP_BINARY_CONVENTIONS_PROLOGUE_H

#include "binary/values/location.h"
#include "machine/binary/registers.h"

#define REGISTER_BYTES 16

/* Byte `index` of a register, or of the stack from the entry's stack pointer on. */
struct source {
    bool is_known;
    uint8_t holder;
    uint16_t index;
    bool was_loaded; /* from memory, on its way here */
};

/* An address in the stack: from the entry's stack pointer, or from where that was realigned to. */
struct pointer {
    enum {
        POINTER_NONE,
        POINTER_ENTRY,
        POINTER_ALIGNED,
    } base;
    int64_t offset;
};

struct stored {
    struct pointer address;
    struct source source;
};

struct prologue {
    struct source registers[END_OF_VECTOR_REGISTERS][REGISTER_BYTES];
    struct pointer pointers[PTAP_PC];
    struct pointer made[PTAP_PC]; /* `pointers` once the frame was made */
    int64_t constants[PTAP_PC];   /* for a machine that builds a large frame's size in a register */
    bool is_made;
    bool is_exact; /* it stops at a given instruction */
    bool is_gcc;
    VECTOR(struct stored) stores;
    struct arena *arena;
};

/* An address that is not in the stack leaves `bytes` as they are, and stores nothing. */
void prologue_load(const struct prologue *prologue, struct pointer address, unsigned size,
                   struct source bytes[REGISTER_BYTES]);
void prologue_store(struct prologue *prologue, struct pointer address, unsigned size,
                    const struct source bytes[REGISTER_BYTES]);
/* With NULL for `bytes`, the register is forgotten. Either way it is no pointer any more. */
void prologue_set(struct prologue *prologue, unsigned number,
                  const struct source bytes[REGISTER_BYTES]);

/* The machine's part. */

/* Whether what the register holds at the entry is to be followed. The first store of such a value
   shows that the frame is complete. */
bool machine_prologue_follows(unsigned number);
/* Runs one instruction, and moves `address` on. False if the straight run ends before it. */
bool machine_prologue_step(struct prologue *prologue, const struct binary *binary,
                           uint64_t *address);

#endif
