/* @perf. probes/perf.c implements it. */
#ifndef PTAP_RUNTIME_KERNEL_LIBRARY_COUNTERS_H
#define PTAP_RUNTIME_KERNEL_LIBRARY_COUNTERS_H

#include "runtime/core/context.h"

/* What the event's thread, or this processor, has counted under that name. 0 if it has no such
   counter now. */
int64_t ptap_perf_count(struct ptap_context *context, const char *name);

#endif
