/* For the user host: where return addresses are. A call pushes its own, and the *return slot* is
   the stack pointer at the first instruction of the function and at its return instruction. */
#ifndef PTAP_MACHINE_RUNTIME_RETURNS_H
#define PTAP_MACHINE_RUNTIME_RETURNS_H

#include "machine/abi/stack.h"
#include "machine/runtime/access.h"

#include "host.h"

/* The bits that an address of a program's code can have set. */
#define PTAP_ADDRESS_BITS 48

/* At a return instruction: sets the program counter to the address that it will go to. */
static inline __attribute__((always_inline)) bool ptap_machine_look_past_return(uint64_t *registers)
{
    return ptap_machine_load(registers[PTAP_SP], sizeof *registers, &registers[PTAP_PC]);
}

/* At a jump that may leave the function: the address that the call will return to. */
static inline __attribute__((always_inline)) bool
ptap_machine_return_address(struct ptap_context *context, uint64_t slot, uint64_t *address)
{
    return ptap_host_load(context, slot, sizeof *address, address);
}

/* At `address`, which follows a call: whether a return through `slot` has led there. A catch block
   may jump there too, but its calls have overwritten the slot. */
static inline __attribute__((always_inline)) bool
ptap_machine_has_returned(struct ptap_context *context, uint64_t slot, uint64_t address)
{
    uint64_t in_slot;
    (void)context;
    return ptap_machine_load(slot, sizeof in_slot, &in_slot) && in_slot == address;
}

/* The word that holds the trampoline's own return address. */
static inline uint64_t *ptap_machine_trampoline_return(const uint64_t *registers)
{
    return (uint64_t *)(registers[PTAP_SP] - PTAP_RED_ZONE - PTAP_CALL_PUSHES);
}

/* A system call leaves the address that follows it in a register. For one that was made in the code
   cache that is `actual`, and the program must see `original`. */
static inline void ptap_machine_hide_system_call(uint64_t *registers, uint64_t actual,
                                                 uint64_t original)
{
    if (registers[PTAP_RCX] == actual)
        registers[PTAP_RCX] = original;
}

#endif
