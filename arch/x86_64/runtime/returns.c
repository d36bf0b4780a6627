/* Telling a return from a branch to the same instruction. */
#include "runtime/stacks/stacks.h"

/* The call has left its return address just below the stack, where nothing else is kept. Each probe
   marks that dead word in its unused top bits, so as not to take it for a later return. */
bool ptap_call_has_returned(struct ptap_context *context)
{
    const struct ptap_host_context *host = ptap_host(context);
    const uint64_t marks = 0xffffULL << 48, mark = 1ULL << (48 + host->site->probe % 16);
    uint64_t slot = host->registers[PTAP_SP] - sizeof slot, word;
    if (host->site->kind == PTAP_SITE_RETURN)
        return true;
    if (!ptap_host_load(context, slot, sizeof word, &word) || word & mark ||
        (word & ~marks) != host->registers[PTAP_PC])
        return false;
    word |= mark;
    return ptap_host_write(context, slot, &word, sizeof word);
}
