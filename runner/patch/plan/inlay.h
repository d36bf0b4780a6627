/* An inlay is a copy of a handler's fast path, in the stub itself. It saves only the registers that
   it changes, and stays on the program's stack. Where the handler would call a function, the inlay
   completes the context as the trampoline would have, and goes on in the handler itself. The
   supervisor does the same for a thread that stops in an inlay, so it meets none there. */
#ifndef PTAP_RUNNER_PATCH_PLAN_INLAY_H
#define PTAP_RUNNER_PATCH_PLAN_INLAY_H

#include "runner/session/module.h"
#include "support/vector.h"

/* One inlay of a plan. Offsets count from the start of the stub. */
struct inlay {
    const struct ptap_site *site; /* or NULL, if it has no handler to run */
    uint64_t address;             /* of the hooked instruction */
    uint32_t start, end;          /* of the part that runs into the hooked instruction */
    uint32_t twin;                /* a call of the trampoline that does the same work */
    uint32_t resume;              /* where the trampoline returns to, if the handler has gone on */
    bool is_return;
};

enum inlay_stage {
    INLAY_BEFORE,    /* the handler has done nothing yet */
    INLAY_WITHIN,    /* the thread stands for the handler at `handler_pc` */
    INLAY_EXITING,   /* likewise, but the slot says where, and the context is still incomplete */
    INLAY_COMPLETED, /* the context is complete too */
    INLAY_AFTER,     /* the handler is done */
};

/* The state of a thread at one instruction of an inlay. Registers are bits by their numbers. */
struct inlay_place {
    uint32_t offset;
    uint32_t inlay;
    uint32_t handler_pc;    /* from the module's base */
    uint32_t contexts;      /* in the handler, these registers would hold the context's address */
    uint32_t saved;         /* the program's values of these have been put away */
    uint16_t handler_depth; /* the bytes that the handler has taken of its stack */
    uint8_t stage;
    uint8_t stack; /* how far the stack pointer is below the program's */
    uint8_t words; /* how much of what it keeps at the stack pointer is there */
};

struct inlays {
    VECTOR(struct inlay) all;
    VECTOR(struct inlay_place) places; /* by offset */
};

/* The instructions of a handler that lead to its end without a call. */
struct fast_path;

/* NULL if the handler would seldom keep to such a path. With 0 for `handler`,
   the path is empty. The caller frees it. */
struct fast_path *fast_path_find(const struct module *module, uint64_t handler);

#endif
