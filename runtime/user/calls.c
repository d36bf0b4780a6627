/* The hook before a system call that may have to be watched. */
#include "abi/user/calls.h"

#include "runtime/user/internal.h"

static bool may_change_code(struct ptap_context *context, long number)
{
    const uint64_t *registers = ptap_host(context)->registers;
    const struct ptap_process *process = ptap_thread(context)->process;
    uint64_t size = registers[PTAP_CALL_SECOND_ARGUMENT],
             third = registers[PTAP_CALL_THIRD_ARGUMENT];
    return ptap_remap_is_announced(number, size, third, registers[PTAP_CALL_FOURTH_ARGUMENT],
                                   process->least_remap) ||
           ptap_discard_is_announced(process, number, registers[PTAP_CALL_FIRST_ARGUMENT], size,
                                     third);
}

void ptap_announce_call(struct ptap_context *context, const struct ptap_action *action)
{
    const uint64_t *registers = ptap_host(context)->registers;
    long number = action->flags >> PTAP_CALL_SHIFT;
    if (number == PTAP_CALL_ANY)
        number = (int)registers[PTAP_CALL_NUMBER];
    if (action->flags & PTAP_CALL_HAS_ARGUMENTS)
        ptap_trace_before_call(context, number);
    if (action->flags >> PTAP_CALL_SHIFT == PTAP_CALL_USES_SLOT_REGISTER)
        ptap_ask(context, PTAP_REQUEST_SLOT_REGISTER, 0);
    else if (ptap_call_is_announced(number, action->flags & PTAP_CALL_HAS_ARGUMENT,
                                    (long)registers[PTAP_CALL_FIRST_ARGUMENT]) ||
             (action->flags & PTAP_CALL_HAS_ARGUMENTS && may_change_code(context, number)))
        ptap_ask(context, PTAP_REQUEST_CALL, 0);
}
