/* The names of arm64's registers, and its conventions for arguments. */
#include "runtime/library/registers.h"

#include "runtime/core/format.h"
#include "runtime/core/strings.h"

/* "0" to "30". */
static int number_by_digits(const char *name)
{
    int number = *name++ - '0';
    if (number && *name >= '0' && *name <= '9')
        number = 10 * number + *name++ - '0';
    return number <= PTAP_X30 && !*name ? number : -1;
}

int ptap_machine_register_named(const char *name, bool *is_half)
{
    static const struct {
        char name[12];
        int number;
    } words[] = {
        {"fp", PTAP_FP},
        {"lr", PTAP_LR},
        {"sp", PTAP_SP},
        {"pc", PTAP_PC},
        {"pstate", PTAP_NAMED_FLAGS},
        {"nzcv", PTAP_NAMED_FLAGS},
        {"tpidr", PTAP_NAMED_THREAD_POINTER},
        {"tpidr_el0", PTAP_NAMED_THREAD_POINTER},
        {"syscallno", PTAP_NAMED_SYSCALL_NUMBER},
    };
    *is_half = name[0] == 'w';
    if ((name[0] == 'x' || *is_half) && name[1] >= '0' && name[1] <= '9')
        return number_by_digits(name + 1);
    for (size_t index = 0; index < sizeof words / sizeof *words; index++)
        if (ptap_string_compare(name, words[index].name) == 0)
            return words[index].number;
    return -1;
}

const struct ptap_convention ptap_function_convention = {8, {0, 1, 2, 3, 4, 5, 6, 7}, 0};
const struct ptap_convention ptap_system_call_convention = {6, {0, 1, 2, 3, 4, 5}, 0};
const struct ptap_convention ptap_go_convention = {
    16, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, 8};

/* In the order of the kernel's own reports. */
void ptap_print_registers(struct ptap_context *context)
{
    if (!ptap_host(context)->has_registers)
        return;
    ptap_output_format(context, "pc : %016llx lr : %016llx\nsp : %016llx pstate: %08llx\n",
                       (unsigned long long)ptap_read_register(context, PTAP_PC),
                       (unsigned long long)ptap_read_register(context, PTAP_LR),
                       (unsigned long long)ptap_read_register(context, PTAP_SP),
                       (unsigned long long)ptap_read_register(context, PTAP_NAMED_FLAGS));
    for (int number = PTAP_X29; number >= PTAP_X0; number--)
        ptap_output_format(context, "x%-2d: %016llx%c", number,
                           (unsigned long long)ptap_read_register(context, number),
                           number % 3 ? ' ' : '\n');
}
