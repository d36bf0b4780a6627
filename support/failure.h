/* Why an operation failed, as a sentence for the user, on its way to whoever prints it. */
#ifndef PTAP_SUPPORT_FAILURE_H
#define PTAP_SUPPORT_FAILURE_H

#include "support/memory.h"

#include <stdbool.h>

struct failure {
    char message[1024];
};

/* Records the cause and yields false, for `return fail(failure, ...)`. `failure` may be NULL, and
   its old message may be one of the arguments. errno is kept, and %m names it. */
#define fail(failure, ...) (failure_set(failure, __VA_ARGS__), false)

void failure_set(struct failure *failure, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
