/* A hook, as the runner keeps it. abi/hook.h has the kinds. */
#ifndef PTAP_RUNNER_PATCH_PLAN_HOOK_H
#define PTAP_RUNNER_PATCH_PLAN_HOOK_H

#include "abi/hook.h"
#include "abi/user/calls.h"
#include "abi/user/secondary.h"

#include <stdbool.h>
#include <stdint.h>

/* Hooks are sorted by address, then kind, then tenant, then site. */
struct hook {
    uint64_t address;
    uint32_t site;                 /* or PTAP_NONE */
    uint32_t kind : 8, flags : 16; /* see abi/hook.h */
    uint32_t tenant : 8;           /* the tag of the run that it is for: see abi/user/secondary.h */
};

/* A bit for the number of each of some runs. */
typedef uint8_t tenant_set;

#define PRIMARY ((tenant_set)1)
#define ALL_TENANTS ((tenant_set)-1)

_Static_assert(PTAP_MOST_TENANTS <= 8 * sizeof(tenant_set), "each run has a bit");

static inline unsigned hook_tenant(const struct hook *hook)
{
    return hook->tenant % PTAP_MOST_TENANTS;
}

/* Such a hook only serves execname(). */
static inline bool hook_is_on_open(const struct hook *hook)
{
    return hook->kind == PTAP_HOOK_CALL && ptap_call_opens(hook->flags >> PTAP_CALL_SHIFT);
}

/* Whether ptap cannot trace a process safely without the hook. */
static inline bool hook_is_vital(const struct hook *hook)
{
    return hook->kind == PTAP_HOOK_LOADER ||
           (hook->kind == PTAP_HOOK_CALL && !hook_is_on_open(hook) &&
            !ptap_call_touches_code(hook->flags >> PTAP_CALL_SHIFT));
}

static inline bool hook_probes_calls(const struct hook *hook)
{
    return hook->kind == PTAP_HOOK_SYSCALL || hook->kind == PTAP_HOOK_SYSCALL_RETURN;
}

/* Whether the hook is for arrivals from outside, so that its function's own jumps must bypass it.
   `is_first`: the hook is on that function's first instruction. */
static inline bool hook_is_for_arrivals(const struct hook *hook, bool is_first)
{
    return hook->kind == PTAP_HOOK_RETURNED || hook->flags & PTAP_HOOK_LOOP_HEAD ||
           ((hook->kind == PTAP_HOOK_ENTERED || hook->kind == PTAP_HOOK_ENTRY) && is_first);
}

#endif
