/* The debuginfo of the running kernel and of its modules, for the source lines of their frames. */
#ifndef PTAP_RUNNER_FRONT_NAMES_KERNEL_SOURCES_H
#define PTAP_RUNNER_FRONT_NAMES_KERNEL_SOURCES_H

#include "binary/elf/binary.h"

struct kernel_sources;

/* The file that has the lines of a symbol of /proc/kallsyms, and in `address` where the symbol is
   in that file; or NULL. `object` is as kernel_symbol_at() gives it. `*sources` starts as NULL. */
struct binary *kernel_sources_find(struct kernel_sources **sources, const char *object,
                                   const struct binary_symbol *symbol, uint64_t *address);
void kernel_sources_release(struct kernel_sources *sources);

#endif
