/* What the prologue needs of links. */
#ifndef PTAP_ARCH_X86_64_CODECACHE_LINKS_H
#define PTAP_ARCH_X86_64_CODECACHE_LINKS_H

#include "arch/x86_64/codecache/move.h"
#include "runner/codecache/links.h"

/* Adds the start of the prologue's `way_to_module`, which gives the lent registers back. */
void link_add_return_of_registers(struct block_output *output);

#endif
