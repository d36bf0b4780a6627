/* How one unit is patched for one set of hooks: the windows of its code that are overwritten, and
   the stub in which their instructions run instead. A plan holds no run-time address, so it serves
   every process that maps the binary. */
#ifndef PTAP_RUNNER_PATCH_PLAN_PLAN_H
#define PTAP_RUNNER_PATCH_PLAN_PLAN_H

#include "runner/patch/plan/hook.h"
#include "runner/patch/plan/inlay.h"
#include "runner/patch/plan/origin.h"
#include "runner/patch/plan/window.h"
#include "support/vector.h"

enum link_kind {
    /* The distance to the binary's address `value`. The architecture says what `from` is. */
    LINK_RELATIVE,
    LINK_ABSOLUTE,   /* a word: the binary's address `value` */
    LINK_TRAMPOLINE, /* a word: the trampoline's address */
};

/* A field of a stub that depends on where things lie. */
struct link {
    uint64_t value;
    uint32_t offset, from;
    uint8_t kind;
    bool is_exit; /* the stub jumps there */
};

struct plan {
    uint64_t start, end; /* from the first byte that it changes to the last */
    VECTOR(struct window) windows;
    struct origins origins;
    struct inlays inlays;
    VECTOR(struct link) links;
    struct text stub;
    VECTOR(uint64_t) uncovered; /* hooks that are on no instruction that can be moved */
    VECTOR(uint64_t) trapped;   /* hooks that depend on a trap */
    /* Its hooks for probes on system calls, each with the address at which its call ends. */
    VECTOR(struct hook) call_hooks;
    bool misses_calls;      /* there is a way into one of those calls that passes no hook */
    bool is_only_for_calls; /* it has no other hooks */
    tenant_set secondaries; /* those for which it has hooks */
    bool is_far;            /* its stub can lie anywhere */
    bool is_vital;          /* as one of its hooks is */
    bool needs_guards;      /* not all ways into its code can be known */
};

/* The window that has `address` in it, or NULL. */
const struct window *plan_window_at(const struct plan *plan, uint64_t address);
/* Where in the stub a thread goes on that arrives at `original`; NULL if it is not moved. */
const struct origin *plan_label(const struct plan *plan, uint64_t original);
/* Adds a word to the stub, and its link. */
void plan_add_word(struct plan *plan, enum link_kind kind, uint64_t value);
void plan_free(struct plan *plan);

#endif
