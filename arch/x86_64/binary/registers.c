/* x86-64's registers and stack as terms, and what each register is for. */
#include "arch/x86_64/binary/registers.h"

#include "binary/values/machine.h"

const struct term *machine_register(struct terms *terms, unsigned number, unsigned word)
{
    if (number <= RIP)
        return word ? NULL : term_leaf(terms, PTAP_OP_REGISTER, number);
    return number <= ST7 && word < 2 ? term_leaf(terms, PTAP_OP_VECTOR, number * 2 + word) : NULL;
}

const char *machine_register_name(unsigned number)
{
    static const char *const names[] = {"RAX", "RDX", "RCX", "RBX", "RSI", "RDI",
                                        "RBP", "RSP", "R8",  "R9",  "R10", "R11",
                                        "R12", "R13", "R14", "R15", "RIP"};
    return names[number];
}

const struct term *machine_entry_stack(struct terms *terms, const struct term *frame_address)
{
    return term_offset(terms, frame_address, -8);
}

const struct term *machine_entry_frame_address(struct terms *terms)
{
    return term_offset(terms, machine_register(terms, RSP, 0), 8);
}

const struct term *machine_return_address(struct frame *frame, const struct term *frame_address)
{
    return term_load(frame->terms, machine_entry_stack(frame->terms, frame_address), 8);
}

bool machine_is_stack_pointer(unsigned number)
{
    return number == RSP;
}

bool machine_is_preserved(unsigned number)
{
    return number == RBX || number == RBP || (number > R11 && number <= R15);
}

bool machine_is_frame_pointer(unsigned number)
{
    return number == RBP;
}

bool machine_is_in_new_frame(const struct term *address)
{
    int64_t offset;
    const struct term *base = term_base(address, &offset);
    return base->operation == PTAP_OP_REGISTER && base->number == RSP && offset < 8;
}

const struct term *machine_syscall_argument(struct terms *terms, unsigned number, bool has_returned)
{
    (void)has_returned;
    static const unsigned registers[] = {RDI, RSI, RDX, R10, R8, R9};
    return machine_register(terms, registers[number - 1], 0);
}

const struct term *machine_syscall_result(struct terms *terms)
{
    return machine_register(terms, RAX, 0);
}
