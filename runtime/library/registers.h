/* The target's registers by name, and a function's arguments by position, for tapset functions.
   Each raises an error where there is no such thing. */
#ifndef PTAP_RUNTIME_LIBRARY_REGISTERS_H
#define PTAP_RUNTIME_LIBRARY_REGISTERS_H

#include "machine/runtime/arguments.h"
#include "runtime/core/context.h"

/* `is_signed` matters for a name that means part of a register. */
int64_t ptap_register_named(struct ptap_context *context, const char *name, bool is_signed);
int64_t ptap_any_argument(struct ptap_context *context, int64_t position);
void ptap_set_argument(struct ptap_context *context, int64_t position, int64_t value);
void ptap_refuse_return_value(struct ptap_context *context) PTAP_COLD;
void ptap_set_return_value(struct ptap_context *context, int64_t value);
void ptap_print_registers(struct ptap_context *context);

/* For the machine's part: what has a name, besides the saved registers. */
enum {
    PTAP_NAMED_FLAGS = PTAP_REGISTERS,
    PTAP_NAMED_THREAD_POINTER,
    PTAP_NAMED_SYSCALL_NUMBER,
};

uint64_t ptap_read_register(struct ptap_context *context, unsigned number);
/* Negative for an unknown name. `is_half` says that it means the lower 32 bits. */
int ptap_machine_register_named(const char *name, bool *is_half);

struct ptap_convention {
    uint8_t count, registers[16];
    uint8_t stack_start; /* where further arguments lie, from the stack pointer at the entry */
};

extern const struct ptap_convention ptap_function_convention, ptap_system_call_convention,
    ptap_go_convention;

/* The integer or pointer arguments count from 1. */
PTAP_INLINED int64_t ptap_argument(struct ptap_context *context, int64_t position)
{
    const struct ptap_host_context *host = ptap_host(context);
    if (position < 1 || position > PTAP_ARGUMENT_REGISTERS || PTAP_UNLIKELY(!host->has_registers))
        return ptap_any_argument(context, position);
    unsigned number = ptap_machine_function_argument_register(position - 1);
    if (PTAP_UNLIKELY(host->site->flags & PTAP_SITE_GO))
        return ptap_any_argument(context, position);
    if (number != ptap_machine_argument_register(position - 1) &&
        PTAP_UNLIKELY(host->site->kind == PTAP_SITE_SYSCALL ||
                      host->site->kind == PTAP_SITE_SYSCALL_RETURN))
        return ptap_any_argument(context, position);
    if (position == 1 && host->site->kind == PTAP_SITE_SYSCALL_RETURN)
        number = PTAP_CALL_KEPT_ARGUMENT;
    return host->registers[number];
}

PTAP_INLINED int64_t ptap_return_value(struct ptap_context *context)
{
    if (PTAP_LIKELY(ptap_host(context)->has_registers))
        return ptap_host(context)->registers[PTAP_CALL_RESULT];
    ptap_refuse_return_value(context);
    return 0;
}

#endif
