/* Registering callbacks with the kernel's tracepoints. */
#ifndef PTAP_RUNTIME_KERNEL_RUN_CALLBACKS_H
#define PTAP_RUNTIME_KERNEL_RUN_CALLBACKS_H

#include "runtime/kernel/run/run.h"

/* The `data` that the function is given is this struct. */
struct ptap_callback {
    const char *name; /* of the tracepoint */
    void *function;
    int priority;
    bool is_registered;
    struct tracepoint *tracepoint; /* NULL until it is first wanted */
};

/* Registers or removes the callback. False if the kernel lacks the tracepoint, or refuses. */
bool ptap_callback_set(struct ptap_callback *callback, bool wanted);
/* Whether no other callback of its tracepoint runs after it. */
bool ptap_callback_is_last(const struct ptap_callback *callback);
/* Whether the callbacks for sites of these kinds must stay registered even while none is armed. */
bool ptap_callbacks_must_stay(uint32_t kinds);

#endif
