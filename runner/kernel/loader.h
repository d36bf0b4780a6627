/* Loading and unloading the module. */
#ifndef PTAP_RUNNER_KERNEL_LOADER_H
#define PTAP_RUNNER_KERNEL_LOADER_H

#include "runner/kernel/state.h"

/* Why this user could not load a kernel module now, and what would help; or NULL. */
const char *kernel_loading_obstacle(void);
/* Whether this user could load a kernel module now, for that process or 0. If not, `failure` says
   what would help. */
bool kernel_check_loading(pid_t target, struct failure *failure);

/* Loads the module and opens its control file. */
bool kernel_load(struct kernel_run *run, struct failure *failure);
void kernel_unload(struct kernel_run *run);

#endif
