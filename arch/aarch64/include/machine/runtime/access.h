/* Loads and stores that may fault. The supervisor finds the faulting instruction among the
   module's fixups (struct ptap_fixup), and sends the thread on at its recovery. */
#ifndef PTAP_MACHINE_RUNTIME_ACCESS_H
#define PTAP_MACHINE_RUNTIME_ACCESS_H

#include "abi/types.h"

/* lld drops a section that only __start_ and __stop_ lead to, so the code refers to its entry, by a
   relocation that changes nothing. */
#define PTAP_WITH_FIXUP(instruction, recovery)                                                     \
    ".reloc ., R_AARCH64_NONE, 2f\n"                                                               \
    "1: " instruction "\n"                                                                         \
    ".pushsection ptap_fixups, \"a?\"\n"                                                           \
    ".balign 4\n"                                                                                  \
    "2: .long 1b - ., " recovery " - .\n"                                                          \
    ".popsection\n"

/* For `asm goto`. */
#define PTAP_MAY_FAULT(instruction, label) PTAP_WITH_FIXUP(instruction, "%l[" #label "]")

/* A fault skips the clearing of a register. `asm goto` can have no output before gcc 11. */
#define PTAP_TRY_LOAD(instruction)                                                                 \
    __asm__ volatile("mov %w1, #1\n" PTAP_WITH_FIXUP(instruction, "3f") "mov %w1, #0\n3:"          \
                     : "=r"(loaded), "=&r"(faulted)                                                \
                     : "r"(address))

/* Loads 1, 2, 4 or 8 bytes, zero-extended. */
static inline __attribute__((always_inline)) bool ptap_machine_load(uint64_t address, unsigned size,
                                                                    uint64_t *value)
{
    uint64_t loaded;
    uint32_t faulted;
    if (size == 1)
        PTAP_TRY_LOAD("ldrb %w0, [%2]");
    else if (size == 2)
        PTAP_TRY_LOAD("ldrh %w0, [%2]");
    else if (size == 4)
        PTAP_TRY_LOAD("ldr %w0, [%2]");
    else
        PTAP_TRY_LOAD("ldr %0, [%2]");
    if (__builtin_expect(faulted, 0))
        return false;
    *value = loaded;
    return true;
}

static inline bool ptap_machine_store(uint64_t address, uint8_t byte)
{
    __asm__ volatile goto(PTAP_MAY_FAULT("strb %w1, [%0]", fault)
                          :
                          : "r"(address), "r"(byte)
                          : "memory"
                          : fault);
    return true;
fault:
    return false;
}

#endif
