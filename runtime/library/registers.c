/* Reads and changes the saved registers, by the machine's names and conventions. */
#include "runtime/library/registers.h"

#include "runtime/stacks/unwind.h"

/* The kernel host defines it, since there the stack may be the kernel's. */
#ifndef PTAP_SEES_OWN_STACK
#define PTAP_SEES_OWN_STACK (void)0
#endif

static bool has_registers(struct ptap_context *context)
{
    if (!ptap_host(context)->has_registers)
        ptap_error(context, "cannot access CPU registers in this context");
    return ptap_host(context)->has_registers;
}

uint64_t ptap_read_register(struct ptap_context *context, unsigned number)
{
    uint64_t value = 0;
    if (number == PTAP_NAMED_FLAGS)
        ptap_host_flags(context, &value);
    else if (number == PTAP_NAMED_THREAD_POINTER)
        ptap_host_thread_pointer(context, &value);
    else if (number == PTAP_NAMED_SYSCALL_NUMBER)
        value = ptap_host_syscall_number(context);
    else
        value = number == PTAP_SP ? ptap_top_stack_pointer(context)
                                  : ptap_host(context)->registers[number];
    return value;
}

int64_t ptap_register_named(struct ptap_context *context, const char *name, bool is_signed)
{
    if (!has_registers(context))
        return 0;
    bool is_half;
    int number = ptap_machine_register_named(name, &is_half);
    if (number < 0) {
        ptap_error(context, "Unknown register: %s", name);
        return 0;
    }
    int64_t value = ptap_read_register(context, number);
    return !is_half ? value : is_signed ? (int32_t)value : (int64_t)(uint32_t)value;
}

static const struct ptap_convention *convention_at(const struct ptap_site *site)
{
    if (site->kind == PTAP_SITE_SYSCALL || site->kind == PTAP_SITE_SYSCALL_RETURN)
        return &ptap_system_call_convention;
    return site->flags & PTAP_SITE_GO ? &ptap_go_convention : &ptap_function_convention;
}

/* The saved register that holds the argument. Otherwise NULL, with `address` on the target's stack,
   or 0 after an error. */
static uint64_t *find_argument(struct ptap_context *context, int64_t position, uint64_t *address)
{
    struct ptap_host_context *host = ptap_host(context);
    *address = 0;
    if (!host->has_registers) {
        ptap_error(context, "cannot access function args in this context");
        return NULL;
    }
    const struct ptap_convention *convention = convention_at(host->site);
    if (position >= 1 && position <= convention->count)
        return &host->registers[convention->registers[position - 1]];
    if (position < 1 || convention == &ptap_system_call_convention)
        ptap_error(context, "there is no argument %lld", (long long)position);
    else if (!ptap_site_has_entry_stack(host->site))
        ptap_error(context,
                   "argument %lld is on the stack, and can be found only at a function's entry",
                   (long long)position);
    else
        *address = host->registers[PTAP_SP] + convention->stack_start +
                   (position - 1 - convention->count) * sizeof(uint64_t);
    return NULL;
}

int64_t ptap_any_argument(struct ptap_context *context, int64_t position)
{
    PTAP_SEES_OWN_STACK;
    uint64_t address, value = 0;
    const uint64_t *saved = find_argument(context, position, &address);
    if (address && !ptap_host_load(context, address, sizeof value, &value))
        ptap_read_fault(context, address);
    return saved ? *saved : value;
}

void ptap_set_argument(struct ptap_context *context, int64_t position, int64_t value)
{
    PTAP_SEES_OWN_STACK;
    uint64_t address, *saved = find_argument(context, position, &address);
    if (saved)
        *saved = value;
    else if (address && !ptap_host_write(context, address, &value, sizeof value))
        ptap_write_fault(context, address);
}

void ptap_refuse_return_value(struct ptap_context *context)
{
    ptap_error(context, "returnval() not defined in this context %s",
               ptap_host(context)->site->point);
}

void ptap_set_return_value(struct ptap_context *context, int64_t value)
{
    if (has_registers(context))
        ptap_host(context)->registers[PTAP_CALL_RESULT] = value;
}
