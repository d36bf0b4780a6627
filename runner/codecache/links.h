/* The code by which tallied blocks count their exits and go on to each other. It changes no flag.
   The functions are the architecture's. */
#ifndef PTAP_RUNNER_CODECACHE_LINKS_H
#define PTAP_RUNNER_CODECACHE_LINKS_H

#include "runner/codecache/block.h"

/* An exit, and where its record lies in the code cache. */
struct link_source {
    struct ptap_exit exit;
    uint32_t offset;
    bool looks_at_gate;
};

/* A thread that is in an exit is stepped through it, so that the branch is counted. */
static inline struct origin link_origin(const struct ptap_exit *exit)
{
    bool is_call = exit->kind == PTAP_EXIT_SYSTEM_CALL;
    return (struct origin){.original = is_call ? exit->source : exit->target,
                           .kind = ORIGIN_MIDWAY,
                           .base = exit->target ? ORIGIN_FIXED : ORIGIN_FROM_NEXT,
                           .uncounted =
                               is_call ? exit->source - exit->stretch.address : exit->stretch.end};
}

void link_add_exit(struct block_output *output, const struct link_source *source);
/* Adds what a link leads to, which runs into the block's body. Unless `size` is 0, it compares the
   program's code with `bytes`, and leaves by `changed` if they differ. */
void link_add_entry(struct block_output *output, const struct link_source *changed,
                    const uint8_t *bytes, size_t size);

#endif
