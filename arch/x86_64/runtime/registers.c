/* The names of x86-64's registers, and its conventions for arguments. */
#include "runtime/library/registers.h"

#include "runtime/core/format.h"
#include "runtime/core/strings.h"

#define NAME(first, second) ((first) << 8 | (second))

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
        {"flags", PTAP_NAMED_FLAGS},
        {"eflags", PTAP_NAMED_FLAGS},
        {"rflags", PTAP_NAMED_FLAGS},
        {"pc", PTAP_PC},
        {"fs_base", PTAP_NAMED_THREAD_POINTER},
        {"orig_rax", PTAP_NAMED_SYSCALL_NUMBER},
        {"orig_ax", PTAP_NAMED_SYSCALL_NUMBER},
    };
    for (size_t index = 0; index < sizeof words / sizeof *words; index++)
        if (ptap_string_compare(name, words[index].name) == 0)
            return words[index].number;
    return -1;
}

int ptap_machine_register_named(const char *name, bool *is_half)
{
    *is_half = name[0] == 'e';
    int number = name[0] == 'r' && name[1] >= '0' && name[1] <= '9'
                     ? number_by_digits(name + 1, is_half)
                     : number_by_letters(name + (*is_half || name[0] == 'r'));
    return number < 0 ? number_by_word(name) : number;
}

const struct ptap_convention ptap_function_convention = {6, PTAP_FUNCTION_ARGUMENTS, 8};
const struct ptap_convention ptap_system_call_convention = {
    6, {PTAP_RDI, PTAP_RSI, PTAP_RDX, PTAP_R10, PTAP_R8, PTAP_R9}, 0};
const struct ptap_convention ptap_go_convention = {
    9, {PTAP_RAX, PTAP_RBX, PTAP_RCX, PTAP_RDI, PTAP_RSI, PTAP_R8, PTAP_R9, PTAP_R10, PTAP_R11}, 8};

void ptap_print_registers(struct ptap_context *context)
{
    static const struct {
        char name[4];
        uint8_t number;
    } general[] = {
        {"RAX", PTAP_RAX}, {"RBX", PTAP_RBX}, {"RCX", PTAP_RCX}, {"RDX", PTAP_RDX},
        {"RSI", PTAP_RSI}, {"RDI", PTAP_RDI}, {"RBP", PTAP_RBP}, {"R08", PTAP_R8},
        {"R09", PTAP_R9},  {"R10", PTAP_R10}, {"R11", PTAP_R11}, {"R12", PTAP_R12},
        {"R13", PTAP_R13}, {"R14", PTAP_R14}, {"R15", PTAP_R15}, {"FS", PTAP_NAMED_THREAD_POINTER},
    };
    if (!ptap_host(context)->has_registers)
        return;
    ptap_output_format(context, "RIP: %016llx\nRSP: %016llx  EFLAGS: %08llx\n",
                       (unsigned long long)ptap_read_register(context, PTAP_RIP),
                       (unsigned long long)ptap_read_register(context, PTAP_RSP),
                       (unsigned long long)ptap_read_register(context, PTAP_NAMED_FLAGS));
    for (size_t index = 0; index < sizeof general / sizeof *general; index++) {
        bool is_last = general[index].number == PTAP_NAMED_THREAD_POINTER;
        ptap_output_format(context, "%s: %s%016llx%c", general[index].name, is_last ? " " : "",
                           (unsigned long long)ptap_read_register(context, general[index].number),
                           is_last || index % 3 == 2 ? '\n' : ' ');
    }
}
