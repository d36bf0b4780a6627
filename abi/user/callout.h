/* What the runner writes beside patched code and in the code cache, for the user host to act on. */
#ifndef PTAP_ABI_USER_CALLOUT_H
#define PTAP_ABI_USER_CALLOUT_H

#include "abi/arrival.h"
#include "abi/hook.h"
#include "abi/module.h"
#include "machine/abi/layout.h"

/* A hook, as the user host runs it. */
struct ptap_action {
    const struct ptap_site *site;
    uint8_t kind;   /* see abi/hook.h */
    uint8_t tenant; /* the tag of the run that it is for: see secondary.h */
    uint16_t flags;
    int32_t pid; /* the only process in which it applies, or 0 */
};

/* Why the trampoline is called. All but the first four come from the code cache. */
enum ptap_role {
    PTAP_ROLE_SITE, /* a patched instruction */
    PTAP_ROLE_CALL, /* a PTAP_HOOK_SYSCALL; returning `detail` bytes further on skips the call */
    PTAP_ROLE_CALL_RETURN, /* a patched instruction with only a PTAP_HOOK_SYSCALL_RETURN */
    PTAP_ROLE_SKIP,  /* only to return `detail` bytes further on, which a dead ptap does not */
    PTAP_ROLE_BLOCK, /* the actions at a block's first instruction */
    PTAP_ROLE_STEP,  /* an instruction, `detail` bytes long */
    PTAP_ROLE_EXIT,  /* to `address`, or if that is 0 to the thread's `next`; `detail` is how */
    PTAP_ROLE_SYSTEM_CALL, /* at `source`, going on at `address` */
    PTAP_ROLE_ENTRANCE,    /* after a system call, or from the supervisor */
    PTAP_ROLE_TALLY,       /* at the thread's `exit`, for which it has no link to follow */
};

/* The usual actions of a callout, which the trampoline or an inlay does by itself. They are the
   primary's, for any thread and a function with no tail calls; the callout is not unconventional.
 */
enum ptap_shortcut {
    PTAP_SHORTCUT_NONE,
    PTAP_SHORTCUT_RUN, /* an ENTRY or a STATEMENT */
    PTAP_SHORTCUT_RETURN,
    PTAP_SHORTCUT_ENTER_AND_RUN, /* an ENTERED, and then an ENTRY or a STATEMENT */
    PTAP_SHORTCUT_ENTER,
};

/* A callout is one call of the trampoline, from a stub or the code cache. This record lies near
   the call, and says what is to be done there. */
struct ptap_callout {
    uint64_t address;
    union {
        uint64_t bias, source;
        const char *text;
    };
    uint32_t action_count;
    /* The processor may here be in a state that the calling convention forbids at a call. */
    uint8_t unconventional;
    uint8_t shortcut;
    uint8_t role, detail;
    struct ptap_action actions[];
};

_Static_assert(offsetof(struct ptap_callout, address) == PTAP_CALLOUT_ADDRESS &&
                   offsetof(struct ptap_callout, bias) == PTAP_CALLOUT_BIAS &&
                   offsetof(struct ptap_callout, shortcut) == PTAP_CALLOUT_SHORTCUT &&
                   sizeof(struct ptap_action) == PTAP_ACTION_SIZE &&
                   offsetof(struct ptap_callout, actions[0].site) == PTAP_CALLOUT_SITE,
               "callout");
_Static_assert(!offsetof(struct ptap_site, handler) && !offsetof(struct ptap_status, phase) &&
                   PTAP_PHASE_RUNNING == PTAP_RUNNING && PTAP_SHORTCUT_RUN == PTAP_ONLY_RUN &&
                   PTAP_SHORTCUT_ENTER_AND_RUN == PTAP_ENTER_AND_RUN,
               "the trampoline takes the shortcuts");

/* A block in the code cache. Blocks are named by their offsets there. */
struct ptap_block {
    uint64_t body;        /* where to go on, once the probes at its first instruction have run, */
    uint64_t native_body; /* and where to do so in the program's own code */
    /* For links; or 0. A block that has one counts its first instruction by itself. */
    uint64_t entry;
    const struct ptap_callout *step, *hooks;
    struct ptap_range unit; /* a jump from in here bypasses the first `arrival_count` hooks */
    uint32_t arrival_count;
    uint32_t generation;
    uint32_t made_with; /* another block that the same request brought, or 0 */
    uint32_t checked_size;
    uint8_t checked[]; /* the bytes that it was made from */
};

#endif
