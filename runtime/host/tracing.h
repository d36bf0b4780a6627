/* What an itrace or btrace handler can ask about its instruction, and the per-thread switch. */
#ifndef PTAP_RUNTIME_HOST_TRACING_H
#define PTAP_RUNTIME_HOST_TRACING_H

#include "abi/arrival.h"
#include "abi/types.h"

struct ptap_traced_instruction {
    const char *text; /* "" without PTAP_NEEDS_DISASSEMBLY */
    uint32_t length;
    uint32_t arrival;
    uint64_t source; /* of the arrival; 0 if there was none, or it was not traced */
};

/* False outside an itrace or btrace handler. */
bool ptap_host_instruction(struct ptap_context *context,
                           struct ptap_traced_instruction *instruction);

/* Switches the sites with PTAP_SITE_CHOSEN on or off for this thread. False if there is no thread.
 */
bool ptap_host_choose_thread(struct ptap_context *context, bool chosen);

#endif
