/* What the families of kernel.function and kprobe.function share. */
#ifndef PTAP_TRANSLATOR_PROBES_KERNEL_KPROBE_SITES_H
#define PTAP_TRANSLATOR_PROBES_KERNEL_KPROBE_SITES_H

#include "translator/semantics/family.h"

/* Adds an entry or a return, as the point says. */
struct site *kprobe_add_site(struct resolution *resolution, uint32_t part, uint64_t address);
/* Resolves a point that ends with .statement(ADDRESS).absolute. */
void kprobe_resolve_absolute(struct resolution *resolution);
/* Under -v, says that a wildcard has left the function out. */
void kprobe_note_left_out(const struct resolution *resolution, const char *name,
                          const char *reason);

#endif
