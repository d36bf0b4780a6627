/* Starting and ending itrace and btrace. */
#ifndef PTAP_RUNTIME_KERNEL_STEPPING_STEPPING_H
#define PTAP_RUNTIME_KERNEL_STEPPING_STEPPING_H

#include "runtime/kernel/run/run.h"

/* False after reporting why not. */
bool ptap_stepping_start(void);
/* Follows a change in which sites are armed. */
void ptap_stepping_update(void);
/* Leaves every thread as if it had never been stepped. Call it once no other probe can fire. */
void ptap_stepping_finish(void);
void ptap_stepping_release(void);

#endif
