/* Translating a block of a program's code for the code cache (see runtime/user/tracing.c). A block
   runs on past branches that are not taken. Calls push the return addresses that they always had.
 */
#ifndef PTAP_RUNNER_CODECACHE_BLOCK_H
#define PTAP_RUNNER_CODECACHE_BLOCK_H

#include "abi/user/shared.h"
#include "machine/codecache/block.h"
#include "runner/patch/plan/origin.h"
#include "support/text.h"
#include "support/vector.h"

struct block_source {
    uint64_t address;
    const uint8_t *bytes;  /* as the program has them, without ptap's patches */
    const uint8_t *actual; /* as they are in memory; NULL if the program cannot read them */
    size_t size;
    uint64_t stop;    /* no instruction after the first starts at or above this */
    bool steps;       /* each instruction is an event */
    bool tallies;     /* none is, and the block counts its exits: see abi/user/tally.h */
    bool is_trusted;  /* the code cannot change unannounced, so a link need not compare it */
    bool is_writable; /* so any instruction that writes may change the very next one */
    bool disassembles;
    uint64_t bias;
    const struct ptap_action *actions; /* at its first instruction */
    size_t action_count;
    /* The block's `native_body`, `unit`, `arrival_count`, `generation` and `made_with`. */
    struct ptap_block header;
};

/* The last jump of an exit whose target is fixed. It goes where the link says. */
struct block_jump {
    uint64_t target;
    size_t place; /* among the bytes of its output */
};

/* Bytes that are to lie at `address`, and an origin for each instruction in them. Offsets count
   from `base`, which for a block is the start of the code cache. */
struct block_output {
    uint64_t base, address;
    struct text bytes;
    struct origins *origins;
    VECTOR(uint64_t) successors;
    /* Where a thread that leaves for `address` is to go if nothing else sends it on; or NULL. */
    uint64_t (*way_to)(void *data, uint64_t address);
    void *data;
    /* These three are for the prologue. The size is that of the whole code cache. */
    const struct ptap_landmarks *marks;
    const struct ptap_user_host *host;
    uint64_t size;
    /* The rest is for tallied blocks. This returns a copy that outlasts the process. */
    const char *(*keep)(void *data, const struct text *text);
    uint64_t gate, way_to_module;
    uint32_t exit_count;
    VECTOR(struct block_jump) jumps;
    /* Of the last block: all that it counts, and its entry or 0. */
    struct ptap_stretch stretch;
    uint64_t entry;
};

/* The code cache's first bytes, which never change. */
struct code_cache_prologue {
    uint64_t system_call;   /* makes a system call, and goes on at the entrance */
    uint64_t entrance;      /* goes on at the thread's `after_call` */
    uint64_t way_on;        /* for the trampoline to return to; goes on at `next` */
    uint64_t way_to_module; /* for the exits of tallied blocks */
};

/* The next three are the architecture's, as is block_straighten(). */

/* The registers that an exit keeps in the thread's `lent`, by DWARF's numbers. */
extern const uint8_t block_lent_registers[];

struct code_cache_prologue block_add_prologue(struct block_output *output);

/* Whether the BLOCK_ENTRANCE_SIZE bytes at some address are those of a prologue's entrance. */
bool block_is_entrance(const uint8_t *bytes);

/* Returns the block's offset. If its first instruction cannot be moved, its `body` is its
   `native_body`, and `moved` is false. */
uint32_t block_add(struct block_output *output, const struct block_source *source, bool *moved);

/* Makes the jump go straight to an entry, which its link must always lead to. */
void block_straighten(struct block_output *output, const struct block_jump *jump, uint64_t entry);

/* A step is a few instructions of ptap's own code, moved so that they end in a report: see
   runner/ptrace/signals/steps.c. */
struct step_source {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
    uint64_t stop; /* no instruction after the first starts at or above this */
};

/* Every way out sets the thread's `step_next`, and jumps to the output's `base`. Returns where the
   code starts, or 0 if the first instruction cannot be stepped. */
uint64_t step_add(struct block_output *output, const struct step_source *source);

#endif
