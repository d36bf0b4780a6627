/* What finding values needs to know about the processor and its ABI. Register numbers are DWARF's.
   The files of arch/NAME/binary/ define it, with those of binary/conventions/. */
#ifndef PTAP_BINARY_VALUES_MACHINE_H
#define PTAP_BINARY_VALUES_MACHINE_H

#include "binary/values/location.h"
#include "machine/binary/registers.h"

/* A register's place in a set of 64, where the vector registers have the upper half; and back. */
static inline unsigned machine_register_bit(unsigned number)
{
    return number < FIRST_VECTOR_REGISTER ? number : number - FIRST_VECTOR_REGISTER + 32;
}

static inline unsigned machine_register_of_bit(unsigned bit)
{
    return bit < 32 ? bit : bit - 32 + FIRST_VECTOR_REGISTER;
}

/* Bits 64 * `word` and up of a register, or NULL if the runtime cannot read them. */
const struct term *machine_register(struct terms *terms, unsigned number, unsigned word);
/* The runtime's constant for a general register. */
const char *machine_register_name(unsigned number);
/* The stack pointer at a function's entry, given its canonical frame address, and the reverse. */
const struct term *machine_entry_stack(struct terms *terms, const struct term *frame_address);
const struct term *machine_entry_frame_address(struct terms *terms);
const struct term *machine_return_address(struct frame *frame, const struct term *frame_address);
bool machine_is_stack_pointer(unsigned number);
bool machine_is_frame_pointer(unsigned number);
/* Whether a call leaves the register as it was. */
bool machine_is_preserved(unsigned number);
/* Whether the register can hold an argument at the entry of the frame's function. */
bool machine_carries_arguments(const struct frame *frame, unsigned number);
/* Whether, at the entry, `address` lies in the frame that the function has yet to make. */
bool machine_is_in_new_frame(const struct term *address);

/* Whether the frame's function surely has the machine's other convention for C. In that, the
   caller's frame has room for arguments that are passed in registers. */
bool machine_has_second_convention(struct frame *frame);
/* The calling convention of the frame's function. `parameters` are the types of all that precede
   the wanted one, and then its own. The frame says why if there is no answer. */
bool machine_parameter(struct frame *frame, const struct datatype *parameters, size_t count,
                       struct location *location);
/* Likewise for results, at the `ret`. Only Go has more than one. */
bool machine_result(struct frame *frame, const struct datatype *results, size_t count,
                    struct location *location);
/* Gives those of up to `most` direct calls to the frame's function, and returns their number. */
size_t machine_return_addresses(struct frame *frame, uint64_t *addresses, size_t most);
/* False if the frame's function is called directly, and no such caller can use the register. */
bool machine_result_is_used(struct frame *frame, unsigned number);
/* True only if the code shows that the frame's function reads what the register has at its entry.
 */
bool machine_reads_argument(struct frame *frame, unsigned number);
/* True only if the code shows that the frame's function returns something in the register. */
bool machine_result_is_in(struct frame *frame, unsigned number);

/* System calls: argument 1 to 6, and the result. */
const struct term *machine_syscall_argument(struct terms *terms, unsigned number,
                                            bool has_returned);
const struct term *machine_syscall_result(struct terms *terms);

/* What the start of the frame's function does, up to the address `until` or, if that is 0, as far
   as can be told. It lives in the frame's arena. NULL if `until` is not reached. */
const struct prologue *machine_prologue(struct frame *frame, uint64_t until);
/* The value that the prologue leaves in a register, in terms of the entry's; or NULL. */
const struct term *machine_prologue_register(struct frame *frame, unsigned number);
/* Where, at the entry, the `size` bytes are that the prologue will store at `address`. */
struct location machine_prologue_source(struct frame *frame, const struct term *address,
                                        uint64_t size);

/* The address of the byte at `offset` in the thread-local block of the frame's binary. */
const struct term *machine_thread_local(struct frame *frame, const struct term *offset);
/* A variable's address as the dynamic loader has bound it for this binary, and as the symbol table
   has it. Each is NULL if there is no such symbol. */
const struct term *machine_bound_address(struct frame *frame, const char *symbol);
const struct term *machine_symbol_address(struct frame *frame, const char *symbol);
/* For a variable without a location, where compilers give a thread-local one none: the address of
   the only thread-local symbol of its name, if that has its size. Otherwise NULL. */
const struct term *machine_unplaced_address(struct frame *frame, const char *symbol, uint64_t size);

/* A marker operand's value, extended to 64 bits; a floating-point number becomes the bits of a
   double. The frame needs its catalog and bias, and says why if the result is NULL. */
const struct term *machine_marker_operand(struct frame *frame, struct code_point *point,
                                          const char *operand);

#endif
