/* The machine's part in finding a library's thread-local variables. */
#ifndef PTAP_BINARY_CONVENTIONS_GLOBALS_H
#define PTAP_BINARY_CONVENTIONS_GLOBALS_H

#include "binary/values/term.h"

/* How far from the thread pointer glibc, or else musl, keeps the address of the vector of blocks.
 */
int64_t machine_thread_vector(bool is_glibc);
/* Not zero if the argument of a descriptor is an offset from the thread pointer. */
const struct term *machine_descriptor_is_static(struct terms *terms, const struct term *resolver,
                                                const struct term *argument);

#endif
