/* The names of x86-64's registers, and its conventions for arguments. */
#include "runtime/library/registers.h"

#include "runtime/core/format.h"
#include "runtime/core/strings.h"
#include "runtime/stacks/unwind.h"

enum {
    FLAGS = PTAP_REGISTERS,
    THREAD_POINTER,
    SYSCALL_NUMBER,
};

#define NAME(first, second) ((first) << 8 | (second))

static bool has_registers(struct ptap_context *context)
{
    if (!ptap_host(context)->has_registers)
        ptap_error(context, "cannot access CPU registers in this context");
    return ptap_host(context)->has_registers;
}

static uint64_t read_register(struct ptap_context *context, unsigned number)
{
    uint64_t value = 0;
    if (number == FLAGS)
        ptap_host_flags(context, &value);
    else if (number == THREAD_POINTER)
        ptap_host_thread_pointer(context, &value);
    else if (number == SYSCALL_NUMBER)
        value = ptap_host_syscall_number(context);
    else
        value = number == PTAP_SP ? ptap_top_stack_pointer(context)
                                  : ptap_host(context)->registers[number];
    return value;
}

/* "ax", "si" and the like. */
static int number_by_letters(const char *name)
{
    static const uint16_t names[PTAP_REGISTERS] = {
        [PTAP_RAX] = NAME('a', 'x'), [PTAP_RDX] = NAME('d', 'x'), [PTAP_RCX] = NAME('c', 'x'),
        [PTAP_RBX] = NAME('b', 'x'), [PTAP_RSI] = NAME('s', 'i'), [PTAP_RDI] = NAME('d', 'i'),
        [PTAP_RBP] = NAME('b', 'p'), [PTAP_RSP] = NAME('s', 'p'), [PTAP_RIP] = NAME('i', 'p'),
    };
    if (!name[0] || !name[1] || name[2])
        return -1;
    for (int number = 0; number < PTAP_REGISTERS; number++)
        if (names[number] == NAME((uint8_t)name[0], (uint8_t)name[1]))
            return number;
    return -1;
}

/* "8" to "15", and then perhaps "d" for the lower half. */
static int number_by_digits(const char *name, bool *is_half)
{
    int number = *name++ - '0';
    if (number == 1 && *name >= '0' && *name <= '5')
        number = 10 + *name++ - '0';
    *is_half = *name == 'd';
    return number >= PTAP_R8 && !name[*is_half] ? number : -1;
}

static int number_by_word(const char *name)
{
    static const struct {
        char name[12];
        int number;
    } words[] = {
        {"flags", FLAGS},
        {"eflags", FLAGS},
        {"rflags", FLAGS},
        {"pc", PTAP_PC},
        {"fs_base", THREAD_POINTER},
        {"orig_rax", SYSCALL_NUMBER},
        {"orig_ax", SYSCALL_NUMBER},
    };
    for (size_t index = 0; index < sizeof words / sizeof *words; index++)
        if (ptap_string_compare(name, words[index].name) == 0)
            return words[index].number;
    return -1;
}

int64_t ptap_register_named(struct ptap_context *context, const char *name, bool is_signed)
{
    if (!has_registers(context))
        return 0;
    bool is_half = name[0] == 'e';
    int number = name[0] == 'r' && name[1] >= '0' && name[1] <= '9'
                     ? number_by_digits(name + 1, &is_half)
                     : number_by_letters(name + (is_half || name[0] == 'r'));
    if (number < 0)
        number = number_by_word(name);
    if (number < 0) {
        ptap_error(context, "Unknown register: %s", name);
        return 0;
    }
    int64_t value = read_register(context, number);
    return !is_half ? value : is_signed ? (int32_t)value : (int64_t)(uint32_t)value;
}

/* The kernel host defines it, since there the stack may be the kernel's. */
#ifndef PTAP_SEES_OWN_STACK
#define PTAP_SEES_OWN_STACK (void)0
#endif

struct convention {
    uint8_t count, registers[9];
    bool uses_stack;
};

static const struct convention *convention_at(const struct ptap_site *site)
{
    static const struct convention function = {6, PTAP_FUNCTION_ARGUMENTS, true};
    static const struct convention system_call = {
        6, {PTAP_RDI, PTAP_RSI, PTAP_RDX, PTAP_R10, PTAP_R8, PTAP_R9}, false};
    static const struct convention go = {
        9,
        {PTAP_RAX, PTAP_RBX, PTAP_RCX, PTAP_RDI, PTAP_RSI, PTAP_R8, PTAP_R9, PTAP_R10, PTAP_R11},
        true};
    if (site->kind == PTAP_SITE_SYSCALL || site->kind == PTAP_SITE_SYSCALL_RETURN)
        return &system_call;
    return site->flags & PTAP_SITE_GO ? &go : &function;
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
    const struct convention *convention = convention_at(host->site);
    if (position >= 1 && position <= convention->count)
        return &host->registers[convention->registers[position - 1]];
    if (position < 1 || !convention->uses_stack)
        ptap_error(context, "there is no argument %lld", (long long)position);
    else if (!ptap_site_has_entry_stack(host->site))
        ptap_error(context,
                   "argument %lld is on the stack, and can be found only at a function's entry",
                   (long long)position);
    else
        *address = host->registers[PTAP_SP] + (position - convention->count) * sizeof(uint64_t);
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
        ptap_host(context)->registers[PTAP_RAX] = value;
}

void ptap_print_registers(struct ptap_context *context)
{
    static const struct {
        char name[4];
        uint8_t number;
    } general[] = {
        {"RAX", PTAP_RAX}, {"RBX", PTAP_RBX}, {"RCX", PTAP_RCX}, {"RDX", PTAP_RDX},
        {"RSI", PTAP_RSI}, {"RDI", PTAP_RDI}, {"RBP", PTAP_RBP}, {"R08", PTAP_R8},
        {"R09", PTAP_R9},  {"R10", PTAP_R10}, {"R11", PTAP_R11}, {"R12", PTAP_R12},
        {"R13", PTAP_R13}, {"R14", PTAP_R14}, {"R15", PTAP_R15}, {"FS", THREAD_POINTER},
    };
    if (!ptap_host(context)->has_registers)
        return;
    ptap_output_format(context, "RIP: %016llx\nRSP: %016llx  EFLAGS: %08llx\n",
                       (unsigned long long)read_register(context, PTAP_RIP),
                       (unsigned long long)read_register(context, PTAP_RSP),
                       (unsigned long long)read_register(context, FLAGS));
    for (size_t index = 0; index < sizeof general / sizeof *general; index++) {
        bool is_last = general[index].number == THREAD_POINTER;
        ptap_output_format(context, "%s: %s%016llx%c", general[index].name, is_last ? " " : "",
                           (unsigned long long)read_register(context, general[index].number),
                           is_last || index % 3 == 2 ? '\n' : ' ');
    }
}
