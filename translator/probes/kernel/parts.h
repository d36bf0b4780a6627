/* The parts of the kernel and of its modules by which a program finds its addresses at run time:
   see struct ptap_kernel_part. Each function gives an index among the program's. */
#ifndef PTAP_TRANSLATOR_PROBES_KERNEL_PARTS_H
#define PTAP_TRANSLATOR_PROBES_KERNEL_PARTS_H

#include "translator/probes/kernel_files.h"

/* One with no addresses: its functions are found by name. `module` is NULL for the kernel, and
   `build_id` if any build will do. */
uint32_t kernel_part_named(struct translation *translation, const char *module,
                           const char *build_id);
/* Likewise, for a file that kernel_file() gave. */
uint32_t kernel_part_of_file(struct translation *translation, struct binary *binary);
/* The one that holds an address of such a file, or PTAP_NONE if the run could not find it. */
uint32_t kernel_part_at(struct translation *translation, struct binary *binary, uint64_t address);

#endif
