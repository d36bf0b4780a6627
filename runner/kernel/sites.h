/* From the module's sites to the hooks that it puts uprobes on. */
#ifndef PTAP_RUNNER_KERNEL_SITES_H
#define PTAP_RUNNER_KERNEL_SITES_H

#include "runner/kernel/state.h"
#include "runner/patch/object/hooks.h"

/* Gives the module the hooks of an object's sites. Returns 0, or the number of the error. */
int kernel_place_object(struct kernel_run *run, struct binary *binary, uint32_t object);
/* The same for a file that a target has loaded since the start, if it is a copy of an object. */
void kernel_place_sites_in(struct kernel_run *run, struct binary *binary);
/* Gives the module the hooks, and releases them. Returns how many it took, or -1 with errno. */
ssize_t kernel_send_hooks(struct kernel_run *run, struct binary *binary, uint32_t object,
                          struct hooks *found);
/* Gives the module the hooks that catch a return to that offset in the file. */
bool kernel_place_return_site(struct kernel_run *run, struct binary *binary, uint64_t offset,
                              bool is_go);

/* Adds the file to the table, and returns whether it was not there yet. */
bool kernel_is_new_file(struct table *seen, const struct binary *binary);

#endif
