/* Says, at the end of a run, which handlers, functions and lines ran. */
#ifndef PTAP_RUNTIME_CORE_COVERAGE_H
#define PTAP_RUNTIME_CORE_COVERAGE_H

#include "runtime/core/context.h"

/* Sends one line for each point: `lines` with its "?" made 0 or 1. */
void ptap_report_coverage(struct ptap_context *context, const char *const *lines, const bool *ran,
                          size_t count);

#endif
