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

static bool opens_name(struct ptap_context *context, long number)
{
    enum {
        LONGEST_PATH = 4096
    };
    const uint64_t *registers = ptap_host(context)->registers;
    uint64_t path = ptap_call_path_to_write(number, registers[PTAP_CALL_FIRST_ARGUMENT],
                                            registers[PTAP_CALL_SECOND_ARGUMENT],
                                            registers[PTAP_CALL_THIRD_ARGUMENT]);
    char last[sizeof PTAP_NAME_FILE] = "";
    uint64_t byte = 1;
    if (!path || !(ptap_module.needs & PTAP_NEEDS_EXECNAME))
        return false;
    for (size_t at = 0; byte && at < LONGEST_PATH && ptap_host_load(context, path + at, 1, &byte);
         at++) {
        __builtin_memmove(last, last + 1, sizeof last - 1);
        last[sizeof last - 1] = (char)byte;
    }
    return memcmp(last, PTAP_NAME_FILE, sizeof last) == 0;
}

static uint8_t escape_by(struct ptap_context *context, long number, bool has_arguments)
{
    const uint64_t *registers = ptap_host(context)->registers;
    if (has_arguments ? ptap_call_makes_code(number, registers[PTAP_CALL_THIRD_ARGUMENT],
                                             registers[PTAP_CALL_FOURTH_ARGUMENT])
                      : ptap_call_remaps(number))
        return PTAP_ESCAPE_BY_CODE;
    return !has_arguments && ptap_call_opens(number) ? PTAP_ESCAPE_BY_FILE : 0;
}

/* The supervisor says what it minds before it looks at the escapes, so one of the two sees the
 * other. */
static void note_escape(struct ptap_context *context, uint8_t escape)
{
    struct ptap_keeping *keeping = &ptap_thread(context)->process->keeping;
    __atomic_fetch_or(&keeping->escapes, escape, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&keeping->minded_escapes, __ATOMIC_SEQ_CST) & escape)
        ptap_ask(context, PTAP_REQUEST_ESCAPE, 0);
}

void ptap_announce_call(struct ptap_context *context, const struct ptap_action *action)
{
    const uint64_t *registers = ptap_host(context)->registers;
    long number = action->flags >> PTAP_CALL_SHIFT;
    if (number == PTAP_CALL_ANY)
        number = (int)registers[PTAP_CALL_NUMBER];
    if (action->flags & PTAP_CALL_HAS_ARGUMENTS)
        ptap_trace_before_call(context, number);
    bool has_arguments = action->flags & PTAP_CALL_HAS_ARGUMENTS;
    uint8_t escape = escape_by(context, number, has_arguments);
    if (escape)
        note_escape(context, escape);
    if (action->flags >> PTAP_CALL_SHIFT == PTAP_CALL_USES_SLOT_REGISTER)
        ptap_ask(context, PTAP_REQUEST_SLOT_REGISTER, 0);
    else if (ptap_call_is_announced(number, action->flags & PTAP_CALL_HAS_ARGUMENT,
                                    (long)registers[PTAP_CALL_FIRST_ARGUMENT]) ||
             (has_arguments && (may_change_code(context, number) || opens_name(context, number))))
        ptap_ask(context, PTAP_REQUEST_CALL, 0);
}
