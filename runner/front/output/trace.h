/* Prints the message of a trace site from the arguments that its empty handler sent. */
#ifndef PTAP_RUNNER_FRONT_OUTPUT_TRACE_H
#define PTAP_RUNNER_FRONT_OUTPUT_TRACE_H

#include "runner/front/output/front.h"

/* The bytes are those of a PTAP_RECORD_TRACE. */
void trace_print(struct front *front, const void *bytes, size_t size);

#endif
