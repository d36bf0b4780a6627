/* The code by which tallied blocks count their exits and go on to each other. It changes no flag
   and uses no stack. */
#ifndef PTAP_ARCH_X86_64_CODECACHE_LINKS_H
#define PTAP_ARCH_X86_64_CODECACHE_LINKS_H

#include "arch/x86_64/codecache/move.h"

/* An exit, and where its record lies in the code cache. */
struct link_source {
    struct ptap_exit exit;
    uint32_t offset;
    bool looks_at_gate;
};

/* Adds the start of the prologue's `way_to_module`, which gives the lent registers back. */
void link_add_return_of_registers(struct block_output *output);
void link_add_exit(struct block_output *output, const struct link_source *source);
/* Adds what a link leads to. Unless `size` is 0, it compares the program's code with `bytes`, and
   leaves by `changed` if they differ. */
void link_add_entry(struct block_output *output, const struct link_source *changed,
                    const uint8_t *bytes, size_t size);

#endif
