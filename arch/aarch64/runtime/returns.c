/* Telling a return from a branch to the same instruction. */
#include "runtime/stacks/stacks.h"

/* The call has left its return address in x30, which is dead from then on. Each probe leaves a mark
   there, so as not to take it for a later return: a bit of its own, above the inverse of the lower
   half of the address, which no call can have left. */
bool ptap_call_has_returned(struct ptap_context *context)
{
    struct ptap_host_context *host = ptap_host(context);
    uint64_t *link = &host->registers[PTAP_LR], mark = 1ULL << (32 + host->site->probe % 32);
    uint32_t marked = ~host->registers[PTAP_PC];
    if (host->site->kind == PTAP_SITE_RETURN)
        return true;
    if (ptap_machine_plain_address(*link) == host->registers[PTAP_PC])
        *link = marked;
    if ((uint32_t)*link != marked || *link & mark)
        return false;
    *link |= mark;
    return true;
}
