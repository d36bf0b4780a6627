/* The registers that the trampoline does not save. A module never changes them, so in the target
   they can be read whenever a handler asks. */
#include "runtime/user/internal.h"

enum {
    VECTOR_SIZE = 16,
};

_Static_assert(offsetof(struct ptap_user_host, gate) == PTAP_HOST_GATE &&
                   offsetof(struct ptap_user_host, space_key) == PTAP_HOST_SPACE_KEY &&
                   offsetof(struct ptap_user_host, key_table) == PTAP_HOST_KEY_TABLE &&
                   offsetof(struct ptap_user_host, has_wide_vectors) == PTAP_HOST_WIDE_VECTORS,
               "what the trampoline reads of the host");

/* Fills `vectors` with v0 to v31. */
HIDDEN void ptap_save_vectors(uint8_t *vectors);

bool ptap_host_flags(struct ptap_context *context, uint64_t *value)
{
    const struct ptap_thread *thread = ptap_thread(context);
    *value =
        thread->mode == PTAP_MODE_TARGET ? ptap_machine_flags(thread->flags) : thread->remote_flags;
    return ptap_host(context)->has_registers;
}

/* A thread that had none has been given one: see machine/abi/contexts.h. */
bool ptap_host_thread_pointer(struct ptap_context *context, uint64_t *value)
{
    const struct ptap_thread *thread = ptap_thread(context);
    *value = thread->remote_thread_pointer;
    if (thread->mode != PTAP_MODE_TARGET)
        return ptap_host(context)->has_registers;
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(*value));
    if (*value & PTAP_GIVEN_POINTER)
        *value = 0;
    return true;
}

bool ptap_host_vector(struct ptap_context *context, unsigned number, uint8_t value[16])
{
    struct ptap_thread *thread = ptap_thread(context);
    size_t offset = (size_t)(number - PTAP_FIRST_VECTOR) * VECTOR_SIZE;
    if (!ptap_host(context)->has_registers || offset >= sizeof thread->vectors)
        return false;
    if (thread->mode == PTAP_MODE_TARGET)
        ptap_save_vectors(thread->vectors);
    memcpy(value, thread->vectors + offset, VECTOR_SIZE);
    return true;
}
