/* arm64's registers and stack as terms, and what each register is for. */
#include "arch/aarch64/binary/registers.h"

#include "binary/values/machine.h"

enum {
    ADDRESS_BITS = 48, /* a signature lies above them */
};

const struct term *machine_register(struct terms *terms, unsigned number, unsigned word)
{
    if (number <= A64_PC)
        return word ? NULL : term_leaf(terms, PTAP_OP_REGISTER, number);
    return number >= A64_V0 && number < A64_NO_REGISTER && word < 2
               ? term_leaf(terms, PTAP_OP_VECTOR, number * 2 + word)
               : NULL;
}

const char *machine_register_name(unsigned number)
{
    static const char *const names[] = {"X0",  "X1",
                                        "X2",  "X3",
                                        "X4",  "X5",
                                        "X6",  "X7",
                                        "X8",  "X9",
                                        "X10", "X11",
                                        "X12", "X13",
                                        "X14", "X15",
                                        "X16", "X17",
                                        "X18", "X19",
                                        "X20", "X21",
                                        "X22", "X23",
                                        "X24", "X25",
                                        "X26", "X27",
                                        "X28", "X29",
                                        "X30", "SP",
                                        "PC",  "CALL_KEPT_ARGUMENT"};
    return names[number];
}

/* A call pushes nothing, so the canonical frame address is the stack pointer at the entry. */
const struct term *machine_entry_stack(struct terms *terms, const struct term *frame_address)
{
    (void)terms;
    return frame_address;
}

const struct term *machine_entry_frame_address(struct terms *terms)
{
    return machine_register(terms, A64_SP, 0);
}

const struct term *machine_return_address(struct frame *frame, const struct term *frame_address)
{
    const struct term *link =
        frame_is_at_entry(frame)
            ? machine_register(frame->terms, A64_LINK, 0)
            : term_entry_register(frame->terms, A64_LINK, frame_address, frame->point->entry);
    return term_extend(frame->terms, link, ADDRESS_BITS, false);
}

bool machine_is_stack_pointer(unsigned number)
{
    return number == A64_SP;
}

bool machine_is_preserved(unsigned number)
{
    return number >= A64_FIRST_PRESERVED && number <= A64_FP;
}

bool machine_is_frame_pointer(unsigned number)
{
    return number == A64_FP;
}

bool machine_is_in_new_frame(const struct term *address)
{
    int64_t offset;
    const struct term *base = term_base(address, &offset);
    return base->operation == PTAP_OP_REGISTER && base->number == A64_SP && offset < 0;
}

/* The result takes the first argument's register. */
const struct term *machine_syscall_argument(struct terms *terms, unsigned number, bool has_returned)
{
    if (has_returned && number == 1)
        return term_leaf(terms, PTAP_OP_REGISTER, PTAP_CALL_KEPT_ARGUMENT);
    return machine_register(terms, A64_X0 + number - 1, 0);
}

const struct term *machine_syscall_result(struct terms *terms)
{
    return machine_register(terms, A64_X0, 0);
}
