/* Where the parts of the kernel and of its modules lie: see struct ptap_kernel_part. */
#ifndef PTAP_RUNTIME_KERNEL_RUN_PARTS_H
#define PTAP_RUNTIME_KERNEL_RUN_PARTS_H

#include "runtime/kernel/run/run.h"

#include <linux/module.h>

/* While it is held, no part comes or goes. */
extern struct mutex ptap_parts_lock;

/* False after reporting why not. Either way, ptap_parts_finish() must follow. */
bool ptap_parts_start(void);
void ptap_parts_finish(void);
/* What to add to an address in the part's file. False if the part is not in memory. */
bool ptap_part_bias(uint32_t part, unsigned long *bias);
/* Has `observer` called, under the lock, when a module has come, is about to lose its code for
   starting, or is about to go. The caller holds the lock. */
void ptap_parts_observe(void (*observer)(struct module *module, enum module_state state));

#endif
