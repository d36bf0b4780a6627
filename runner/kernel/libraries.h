/* Watching a target's loader for the libraries that it loads. */
#ifndef PTAP_RUNNER_KERNEL_LIBRARIES_H
#define PTAP_RUNNER_KERNEL_LIBRARIES_H

#include "runner/kernel/state.h"

bool kernel_watches_libraries(const struct kernel_run *run);
/* If the run watches libraries, these add the hooks: in a file that has a loader, or in a program's
 * loader. */
void kernel_watch_loader_in(struct kernel_run *run, struct binary *binary);
void kernel_watch_loader_of(struct kernel_run *run, const char *program);

#endif
