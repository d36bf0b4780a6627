/* The module's side of procfs and input probes: running their handlers for live control, and the
   texts that those are given and give. */
#ifndef PTAP_RUNTIME_CORE_PROCFS_H
#define PTAP_RUNTIME_CORE_PROCFS_H

#include "abi/control.h"
#include "runtime/core/context.h"

/* For the operations of which ptap_control_is_of_procfs() holds. The host runs one
   at a time. */
bool ptap_procfs_control(struct ptap_context *context, struct ptap_control *request);

/* Copies what was written, or read from standard input, to a string. */
void ptap_procfs_given(char *destination);
/* Sets what the file's reader is to get, or adds to it. What does not fit is an error. */
void ptap_procfs_give(struct ptap_context *context, const char *text, bool appends);

#endif
