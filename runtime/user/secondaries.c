/* From the primary's module into that of a secondary, which runs one action on its own context and
   stack. */
#include "runtime/user/internal.h"

static void copy_registers(struct ptap_context *to, struct ptap_context *from)
{
    __builtin_memcpy(ptap_host(to)->registers, ptap_host(from)->registers,
                     sizeof ptap_host(to)->registers);
}

/* The thread says whom it visits before it asks whether it may. So once the runner has withdrawn
   that right, a stopped thread that visits nobody will never touch the secondary's memory. */
void ptap_visit_secondary(struct ptap_context *context, const struct ptap_callout *callout,
                          const struct ptap_action *action)
{
    struct ptap_thread *thread = ptap_thread(context);
    unsigned number = action->tenant % PTAP_MOST_TENANTS;
    const struct ptap_secondary *secondary = &ptap_user_host.secondaries[number];
    STORE(&thread->visiting, number);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (LOAD(&thread->tenants) >> number & 1 && secondary->tag == action->tenant &&
        thread->mode == PTAP_MODE_TARGET) {
        struct ptap_context *there =
            (void *)(secondary->threads + (ptap_host(context)->id - 1) * secondary->thread_stride);
        copy_registers(there, context);
        ptap_host(there)->bias = ptap_host(context)->bias;
        ptap_thread(there)->flags = thread->flags;
        ptap_thread(there)->unconventional_flags = thread->unconventional_flags;
        ptap_thread(there)->arrival = thread->arrival;
        ptap_thread(there)->source = thread->source;
        ptap_thread(there)->syscall_number = thread->syscall_number;
        ptap_set_passing(thread, true);
        ptap_run_on_own_stack(there, callout, action, secondary->run);
        ptap_set_passing(thread, false);
        ptap_host(context)->call_orders.skips |= ptap_host(there)->call_orders.skips;
        ptap_host(there)->call_orders.skips = false;
        copy_registers(context, there);
    }
    STORE(&thread->visiting, 0);
}
