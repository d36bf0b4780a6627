/* Finding the files that are the module's objects. */
#ifndef PTAP_RUNNER_KERNEL_OBJECTS_H
#define PTAP_RUNNER_KERNEL_OBJECTS_H

#include "runner/kernel/state.h"

/* Gives the module the hooks in all of them, and watches the loaders of the targets. */
bool kernel_find_objects(struct kernel_run *run, struct failure *failure);

#endif
