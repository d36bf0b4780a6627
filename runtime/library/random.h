/* Random numbers, for sampling and not for secrets. */
#ifndef PTAP_RUNTIME_LIBRARY_RANDOM_H
#define PTAP_RUNTIME_LIBRARY_RANDOM_H

#include "runtime/core/context.h"

/* From 0 to `bound` - 1, or 0 if there is no such number. */
uint32_t ptap_random_below(struct ptap_context *context, uint32_t bound);

#endif
