/* Procfs and input probes. The runner posts a request and the director runs it, since the runner
   must stay free to read what the handler prints. The files are the runner's, and
   /proc/systemtap/NAME leads to them. */
#ifndef PTAP_RUNTIME_KERNEL_PROCFS_H
#define PTAP_RUNTIME_KERNEL_PROCFS_H

#include "runtime/kernel/run/run.h"

void ptap_procfs_link(void);
long ptap_procfs_post(const void __user *from);
bool ptap_procfs_is_posted(void);
/* Runs what has been posted, if anything has. */
void ptap_procfs_serve(void);
bool ptap_procfs_is_answered(void);
long ptap_procfs_collect(void __user *to);
/* Once the director has ended. */
void ptap_procfs_release(void);

#endif
