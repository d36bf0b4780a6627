/* Translating a block of a program's code for the code cache (see runtime/user/tracing.c). A block
   runs on past branches that are not taken. Calls push the return addresses that they always had.
 */
#ifndef PTAP_RUNNER_CODECACHE_BLOCK_H
#define PTAP_RUNNER_CODECACHE_BLOCK_H

#include "runner/patch/plan.h"

enum {
    BLOCK_READ_SIZE = 80, /* of the program's code, at most, for one block */
    BLOCK_ENTRANCE_SIZE = 18,
    BLOCK_MOST_SIZE = 16 * 1024,
};

struct block_source {
    uint64_t address;
    const uint8_t *bytes;  /* as the program has them, without ptap's patches */
    const uint8_t *actual; /* as they are in memory; NULL if the program cannot read them */
    size_t size;
    uint64_t stop; /* no instruction after the first starts at or above this */
    bool steps;    /* each instruction is an event */
    bool disassembles;
    uint64_t bias;
    const struct ptap_action *actions; /* at its first instruction */
    size_t action_count;
    /* Its `native_body`, `unit`, `arrival_count`, `generation` and `made_with`. */
    struct ptap_block header;
};

/* Bytes for the cache from `address` on, and a place for each instruction in them. Offsets count
   from the start of the cache. */
struct block_output {
    uint64_t cache, address;
    struct text bytes;
    struct origins *origins;
    VECTOR(uint64_t) successors;
    /* Where a thread that leaves for `address` is to go if nothing else sends it on; or NULL. */
    uint64_t (*way_to)(const void *data, uint64_t address);
    const void *data;
};

/* The cache's first bytes, which never change. */
struct cache_prologue {
    uint64_t system_call; /* makes one, and goes on at the entrance */
    uint64_t entrance;    /* goes on at the thread's `after_call` */
    uint64_t way_on;      /* for the trampoline to return to; goes on at `next` */
};

/* These are the architecture's. */

struct cache_prologue block_add_prologue(struct block_output *output, uint64_t trampoline);

/* Whether the BLOCK_ENTRANCE_SIZE bytes at some address are those of a prologue's entrance. */
bool block_is_entrance(const uint8_t *bytes);

/* Returns the block's offset. If its first instruction cannot be moved, its `body` is its
   `native_body`, and `moved` is false. */
uint32_t block_add(struct block_output *output, const struct block_source *source, bool *moved);

/* A step is a few instructions of ptap's own code, moved so that they end in a report: see
   runner/ptrace/signals/steps.c. */
struct step_source {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
    uint64_t stop; /* no instruction after the first starts at or above this */
};

/* Every way out sets the thread's `step_next`, and jumps to the output's `cache`. Returns where the
   code starts, or 0 if the first instruction cannot be stepped. */
uint64_t step_add(struct block_output *output, const struct step_source *source);

#endif
