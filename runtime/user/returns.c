/* Return probes. They sit on a function's exits and never change a return address.

   A return instruction is simple, and is left to dispatch.c. At a jump that may leave the function,
   the call is noted under its return slot, and the caller's return site is patched; the note is run
   when control arrives there with the stack just above that slot. Notes go by stack and not by
   thread, so fibres may move between threads. A note that longjmp or an exception left behind is
   dropped at the next call from there.
 */
#include "machine/runtime/returns.h"
#include "runtime/host/tail_calls.h"
#include "runtime/user/internal.h"

enum {
    SEARCH = 8, /* how many cells of a table may hold a key */
    UNLOAD_MASK = 0x7fff,
};

#define SITE_FAILED (1ULL << 63)

_Static_assert((uint64_t)UNLOAD_MASK << PTAP_ADDRESS_BITS >> PTAP_ADDRESS_BITS == UNLOAD_MASK &&
                   !((uint64_t)UNLOAD_MASK << PTAP_ADDRESS_BITS & SITE_FAILED),
               "a known return site is one word: an address, a count of unloads and a flag");

static uint64_t frame_key(struct ptap_context *context, const struct ptap_action *action,
                          uint64_t slot)
{
    return ptap_tail_key(context, action->flags & PTAP_HOOK_GO, slot);
}

static uint32_t site_number(const struct ptap_action *action)
{
    return action->site - ptap_module.sites;
}

/* Frames near each other get cells near each other, so that few pages are touched. */
static uint64_t first_index(uint64_t key)
{
    return (key >> 4) + ((key >> 20) * 0x9e3779b97f4a7c15ULL >> 40);
}

static uint64_t *find_key(uint64_t key, uint64_t wanted)
{
    uint64_t *keys = ptap_user_host.private_memory->tail_keys, first = first_index(key);
    for (uint64_t index = first; index < first + SEARCH; index++)
        if (LOAD(&keys[index % PTAP_TAIL_FRAMES]) == wanted)
            return &keys[index % PTAP_TAIL_FRAMES];
    return NULL;
}

static struct ptap_tail_frame *frame_of(const uint64_t *cell)
{
    struct ptap_private *memory = ptap_user_host.private_memory;
    return &memory->tail_frames[cell - memory->tail_keys];
}

static struct ptap_tail_frame *claim_frame(uint64_t key, uint64_t return_address)
{
    uint64_t *cell = find_key(key, key);
    if (cell && frame_of(cell)->return_address == return_address)
        return frame_of(cell);
    while (!cell) {
        uint64_t vacant = 0;
        cell = find_key(key, 0);
        if (!cell)
            return NULL;
        if (!__atomic_compare_exchange_n(cell, &vacant, key, false, __ATOMIC_ACQUIRE,
                                         __ATOMIC_RELAXED))
            cell = NULL;
    }
    ptap_tail_reset(frame_of(cell), return_address);
    return frame_of(cell);
}

static struct ptap_tail_frame *noted_frame(struct ptap_context *context,
                                           const struct ptap_action *action, uint64_t slot)
{
    if (!(action->flags & PTAP_HOOK_HAS_TAILS))
        return NULL;
    uint64_t key = frame_key(context, action, slot), *cell = find_key(key, key);
    return cell ? frame_of(cell) : NULL;
}

/* Has the supervisor patch a return site, once. What is remembered lapses when code is unloaded. */
static bool watch_return_site(struct ptap_context *context, const struct ptap_action *action,
                              uint64_t address)
{
    uint64_t *known = ptap_user_host.private_memory->return_sites;
    uint64_t unloads = ptap_thread(context)->process->unloads & UNLOAD_MASK;
    uint64_t entry = address | unloads << PTAP_ADDRESS_BITS;
    uint64_t first = address * 0x9e3779b97f4a7c15ULL >> 40;
    uint64_t *vacant = &known[first % PTAP_RETURN_SITES];
    for (uint64_t index = first; index < first + SEARCH; index++) {
        uint64_t *cell = &known[index % PTAP_RETURN_SITES], found = LOAD(cell);
        if ((found & ~SITE_FAILED) == entry)
            return !(found & SITE_FAILED);
        if (!found || (found >> PTAP_ADDRESS_BITS & UNLOAD_MASK) != unloads) {
            vacant = cell;
            break;
        }
    }
    bool go = action->flags & PTAP_HOOK_GO;
    bool patched =
        ptap_ask(context, go ? PTAP_REQUEST_RETURN_SITE_GO : PTAP_REQUEST_RETURN_SITE, address);
    STORE(vacant, patched ? entry : entry | SITE_FAILED);
    return patched;
}

static bool note_tail_jump(struct ptap_context *context, const struct ptap_action *action,
                           uint64_t slot)
{
    uint64_t return_address;
    if (!ptap_machine_return_address(context, slot, &return_address) ||
        !watch_return_site(context, action, return_address))
        return false;
    struct ptap_tail_frame *frame = claim_frame(frame_key(context, action, slot), return_address);
    return ptap_tail_jumped(frame, site_number(action), ptap_host(context)->bias);
}

static void visit_call_site(struct ptap_context *context, const struct ptap_callout *callout,
                            const struct ptap_action *action, uint64_t slot)
{
    uint64_t key = frame_key(context, action, slot), *cell = find_key(key, key);
    if (!cell)
        return;
    if (action->kind == PTAP_HOOK_RETURNED && frame_of(cell)->return_address == callout->address &&
        ptap_machine_has_returned(context, slot, callout->address))
        ptap_tail_run(context, frame_of(cell), ptap_module.sites, ptap_run_site);
    STORE(cell, 0);
}

void ptap_follow_tails(struct ptap_context *context, const struct ptap_callout *callout,
                       const struct ptap_action *action)
{
    struct ptap_thread *thread = ptap_thread(context);
    uint64_t stack = ptap_host(context)->registers[PTAP_SP];
    switch (action->kind) {
    case PTAP_HOOK_ENTERED:
        ptap_tail_entered(noted_frame(context, action, stack), site_number(action));
        break;
    case PTAP_HOOK_RETURN:
        ptap_tail_returned(noted_frame(context, action, stack), site_number(action));
        break;
    case PTAP_HOOK_TAIL:
        if (!ptap_is_old(thread, stack) && !note_tail_jump(context, action, stack) &&
            ptap_is_attended(thread))
            __atomic_fetch_add(&ptap_user_host.lost_returns, 1, __ATOMIC_RELAXED);
        break;
    default:
        visit_call_site(context, callout, action, stack - PTAP_CALL_PUSHES);
    }
}
