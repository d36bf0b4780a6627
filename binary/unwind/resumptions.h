/* Places in the midst of functions at which a language's runtime makes a thread go on. */
#ifndef PTAP_BINARY_UNWIND_RESUMPTIONS_H
#define PTAP_BINARY_UNWIND_RESUMPTIONS_H

#include "binary/elf/binary.h"

/* Reports each landing pad of an exception handler or a cleanup, some more than once. */
void binary_each_landing_pad(struct binary *binary, void (*found)(void *data, uint64_t address),
                             void *data);

/* After a recovered panic, Go goes on at a call of this function. 0 for any other language. */
uint64_t binary_recovery_callee(struct binary *binary);

/* Go sets a goroutine aside at any instruction, as if that had called a function of the runtime. */
bool binary_is_preempted(struct binary *binary);
bool binary_is_in_preemption(struct binary *binary, uint64_t address);
/* Whether a thread that has come to `site` may go on by way of `detour`, with no change in its
   registers. Go's runtime looks up the address at which a signal finds a thread. It dies if that is
   in padding, and where it may preempt, it believes what its tables say of the stack there. */
bool binary_allows_detour(const struct binary *binary, uint64_t site, uint64_t detour);
/* The function that adds to the list of all goroutines; or 0. */
uint64_t binary_goroutine_adder(struct binary *binary);

#endif
