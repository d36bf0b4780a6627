#include "runtime/kernel/run/callbacks.h"

#define TRACEPOINT_KINDS                                                                           \
    (PTAP_KIND(PROCESS_BEGIN) | PTAP_KIND(PROCESS_END) | PTAP_KIND(THREAD_BEGIN) |                 \
     PTAP_KIND(THREAD_END) | PTAP_KIND(SYSCALL) | PTAP_KIND(SYSCALL_RETURN))

static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
    struct ptap_callback *callback = data;
    if (ptap_string_compare(tracepoint->name, callback->name) == 0)
        callback->tracepoint = tracepoint;
}

bool ptap_callback_set(struct ptap_callback *callback, bool wanted)
{
    if (callback->is_registered == wanted)
        return true;
    if (!callback->tracepoint)
        for_each_kernel_tracepoint(match_tracepoint, callback);
    if (!wanted)
        tracepoint_probe_unregister(callback->tracepoint, callback->function, callback);
    callback->is_registered =
        wanted && callback->tracepoint &&
        !tracepoint_probe_register_prio(callback->tracepoint, callback->function, callback,
                                        callback->priority);
    return callback->is_registered == wanted;
}

bool ptap_callback_is_last(const struct ptap_callback *callback)
{
    const struct tracepoint_func *last = rcu_dereference_raw(callback->tracepoint->funcs);
    while (last && last[1].func)
        last++;
    return last && last->data == callback;
}

/* Soon after a tracepoint has lost its last callback, giving it one waits for every reader of the
   SRCU. A handler in another tracepoint can be such a reader while it waits for just that. */
bool ptap_callbacks_must_stay(uint32_t kinds)
{
    return PTAP_TRACEPOINTS_CAN_BE_HELD && ptap_run.kinds & kinds &&
           ptap_run.kinds & TRACEPOINT_KINDS & ~kinds;
}
