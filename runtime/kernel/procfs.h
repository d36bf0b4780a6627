/* Procfs and input probes. Whoever wants one to fire posts a request, and the director runs it. The
   runner does that for input, and must stay free to read what the handler prints. For the files in
   /proc/systemtap/NAME it is their reader or writer. */
#ifndef PTAP_RUNTIME_KERNEL_PROCFS_H
#define PTAP_RUNTIME_KERNEL_PROCFS_H

#include "runtime/kernel/run/run.h"

long ptap_procfs_make_files(void);
/* These three are the runner's. */
long ptap_procfs_post(const void __user *from);
bool ptap_procfs_is_answered(void);
long ptap_procfs_collect(void __user *to);
/* These three are the director's. The second runs what has been posted; after the third, nothing
   more is. */
bool ptap_procfs_is_posted(void);
void ptap_procfs_serve(void);
void ptap_procfs_close(void);
/* Once the director has ended. */
void ptap_procfs_release(void);

#endif
