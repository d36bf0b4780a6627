/* The message of the trace site that has fired. `arguments` has PTAP_TRACE_ARGUMENTS values. */
#ifndef PTAP_RUNTIME_LIBRARY_TRACE_H
#define PTAP_RUNTIME_LIBRARY_TRACE_H

#include "runtime/core/context.h"

/* Sends the arguments and the strings that they point to, for the runner to format. */
void ptap_trace_print(struct ptap_context *context, const uint64_t *arguments);
/* Formats it now. A `destination` is as in runtime/core/strings.h. */
void ptap_trace_message(struct ptap_context *context, char *destination, const uint64_t *arguments);

#endif
