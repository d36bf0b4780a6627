/* Telling several tenants of what concerns them all. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_AUDIENCE_H
#define PTAP_RUNNER_PTRACE_THREADS_AUDIENCE_H

#include "runner/ptrace/threads/tracees.h"

/* One of the functions of runner/session/run.h, such as say_warning(). */
typedef void speaker(struct run *run, const char *format, ...);

void say_to(const struct supervisor *supervisor, tenant_set tenants, speaker *say,
            const char *format, ...) PRINTF_LIKE(4, 5);
/* To the tenants of the space. */
void say_in(const struct supervisor *supervisor, const struct space *space, speaker *say,
            const char *format, ...) PRINTF_LIKE(4, 5);
/* The run that gets the -vvv log: the first that has asked for it and has not ended; or else any.
 */
struct run *logging_run(const struct supervisor *supervisor);

#endif
