/* For the user host: where return addresses are. A call leaves its own in x30, where it is again at
   the return instruction and at a tail call. The *return slot* is the stack pointer at those
   places, and holds nothing. */
#ifndef PTAP_MACHINE_RUNTIME_RETURNS_H
#define PTAP_MACHINE_RUNTIME_RETURNS_H

#include "machine/abi/stack.h"
#include "machine/runtime/access.h"

#include "host.h"

/* The bits that an address of a program's code can have set. */
#define PTAP_ADDRESS_BITS 48

/* Before an instruction that authenticates as it returns, x30 is still signed. */
static inline uint64_t ptap_machine_link(const uint64_t *registers)
{
    return registers[PTAP_LR] & ((1ULL << PTAP_ADDRESS_BITS) - 1);
}

/* At a return instruction: sets the program counter to the address that it will go to. */
static inline __attribute__((always_inline)) bool ptap_machine_look_past_return(uint64_t *registers)
{
    registers[PTAP_PC] = ptap_machine_link(registers);
    return true;
}

/* At a jump that may leave the function: the address that the call will return to. */
static inline __attribute__((always_inline)) bool
ptap_machine_return_address(struct ptap_context *context, uint64_t slot, uint64_t *address)
{
    (void)slot;
    *address = ptap_machine_link(ptap_host(context)->registers);
    return true;
}

/* At `address`, which follows a call: whether a return has led there. A catch block may jump there
   too, but its calls have overwritten x30. */
static inline __attribute__((always_inline)) bool
ptap_machine_has_returned(struct ptap_context *context, uint64_t slot, uint64_t address)
{
    (void)slot;
    return ptap_machine_link(ptap_host(context)->registers) == address;
}

/* The word that holds the trampoline's own return address. */
static inline uint64_t *ptap_machine_trampoline_return(const uint64_t *registers)
{
    return &ptap_thread((struct ptap_context *)registers)->resume;
}

/* A system call leaves its address in no register, so one in the code cache has nothing to hide. */
static inline void ptap_machine_hide_system_call(const uint64_t *registers, uint64_t actual,
                                                 uint64_t original)
{
    (void)registers, (void)actual, (void)original;
}

#endif
