/* The hooks that make return probes work, and the notes that they keep for each process. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_RETURNS_H
#define PTAP_RUNTIME_KERNEL_PROBES_RETURNS_H

#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/run/workers.h"

void ptap_follow_hook(struct ptap_event *event, const struct ptap_hook *hook);
/* Whether the thread came to this entry by a jump of the function's own. */
bool ptap_has_looped(struct ptap_event *event);
void ptap_notes_copy(struct ptap_process *child, struct ptap_process *parent);
void ptap_notes_release(struct ptap_process *process);

#endif
