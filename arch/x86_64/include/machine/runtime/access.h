/* Loads and stores that may fault. The supervisor finds the faulting instruction among the
   module's fixups (struct ptap_fixup), and sends the thread on at its recovery. */
#ifndef PTAP_MACHINE_RUNTIME_ACCESS_H
#define PTAP_MACHINE_RUNTIME_ACCESS_H

#include "abi/types.h"

/* lld drops a section that only __start_ and __stop_ lead to, so the code refers to its entry, by a
   relocation that changes nothing. */
#define PTAP_WITH_FIXUP(instruction, recovery)                                                     \
    ".reloc ., R_X86_64_NONE, 2f\n"                                                                \
    "1: " instruction "\n"                                                                         \
    ".pushsection ptap_fixups, \"a?\"\n"                                                           \
    ".balign 4\n"                                                                                  \
    "2: .long 1b - ., " recovery " - .\n"                                                          \
    ".popsection\n"

/* For `asm goto`. */
#define PTAP_MAY_FAULT(instruction, label) PTAP_WITH_FIXUP(instruction, "%l[" #label "]")

/* A fault skips the clearing of the carry flag. `asm goto` can have no output before gcc 11. */
#define PTAP_TRY_LOAD(instruction)                                                                 \
    __asm__ volatile("stc\n" PTAP_WITH_FIXUP(instruction, "3f") "clc\n3:"                          \
                     : "=r"(loaded), "=@ccc"(faulted)                                              \
                     : "r"(address))

/* Loads 1, 2, 4 or 8 bytes, zero-extended. */
static inline __attribute__((always_inline)) bool ptap_machine_load(uint64_t address, unsigned size,
                                                                    uint64_t *value)
{
    uint64_t loaded;
    bool faulted;
    if (size == 1)
        PTAP_TRY_LOAD("movzbl (%2), %k0");
    else if (size == 2)
        PTAP_TRY_LOAD("movzwl (%2), %k0");
    else if (size == 4)
        PTAP_TRY_LOAD("movl (%2), %k0");
    else
        PTAP_TRY_LOAD("movq (%2), %0");
    if (__builtin_expect(faulted, 0))
        return false;
    *value = loaded;
    return true;
}

static inline bool ptap_machine_store(uint64_t address, uint8_t byte)
{
    __asm__ volatile goto(PTAP_MAY_FAULT("movb %1, (%0)", fault)
                          :
                          : "r"(address), "q"(byte)
                          : "memory"
                          : fault);
    return true;
fault:
    return false;
}

#endif
