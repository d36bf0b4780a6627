/* The value that a watchpoint's bytes had before an access, or have after it. */
#ifndef PTAP_RUNTIME_LIBRARY_ACCESSES_H
#define PTAP_RUNTIME_LIBRARY_ACCESSES_H

#include "abi/types.h"

struct ptap_context;

/* Extended as its type says. A floating-point number becomes the bits of a double. */
int64_t ptap_access_value(struct ptap_context *context, bool is_after);
void ptap_access_text(struct ptap_context *context, bool is_after, char *buffer, size_t size);

#endif
