/* Places in the midst of functions at which a language's runtime makes a thread go on. */
#ifndef PTAP_BINARY_RESUMPTIONS_H
#define PTAP_BINARY_RESUMPTIONS_H

#include "binary/binary.h"

/* Reports each landing pad of an exception handler or a cleanup, some more than once. */
void binary_each_landing_pad(struct binary *binary, void (*found)(void *data, uint64_t address),
                             void *data);

/* After a recovered panic, Go goes on at a call of this function. 0 for any other language. */
uint64_t binary_recovery_callee(struct binary *binary);

/* Whether threads are set aside at any instruction, on stacks that only the runtime can find. */
bool binary_is_preempted(struct binary *binary);

#endif
