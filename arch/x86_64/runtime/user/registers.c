/* The registers that the trampoline does not save. A module never changes them, so in the target
   they can be read whenever a handler asks. */
#include "runtime/user/internal.h"

enum {
    INTERRUPT_FLAG = 0x200,
    ARCH_GET_FS = 0x1003,
};

bool ptap_host_flags(struct ptap_context *context, uint64_t *value)
{
    const struct ptap_thread *thread = ptap_thread(context);
    if (thread->mode == PTAP_MODE_TARGET)
        *value = ptap_machine_flags(thread->flags) | thread->unconventional_flags | INTERRUPT_FLAG;
    else
        *value = thread->remote_flags;
    return ptap_host(context)->has_registers;
}

bool ptap_host_thread_pointer(struct ptap_context *context, uint64_t *value)
{
    const struct ptap_thread *thread = ptap_thread(context);
    *value = thread->remote_thread_pointer;
    if (thread->mode != PTAP_MODE_TARGET)
        return ptap_host(context)->has_registers;
    if (ptap_user_host.reads_thread_pointer) {
        __asm__ volatile("rdfsbase %0" : "=r"(*value));
        return true;
    }
    return thread->process->may_ask_kernel &&
           ptap_call_kernel(PTAP_CALL_ARCH_PRCTL, ARCH_GET_FS, (long)value, 0, 0) == 0;
}

bool ptap_host_vector(struct ptap_context *context, unsigned number, uint8_t value[16])
{
    struct ptap_thread *thread = ptap_thread(context);
    unsigned offset = ptap_machine_vector_offset(number);
    if (!ptap_host(context)->has_registers || !offset)
        return false;
    if (thread->mode == PTAP_MODE_TARGET)
        __asm__ volatile("fxsave64 %0" : "=m"(thread->vectors));
    memcpy(value, thread->vectors + offset, 16);
    return true;
}
