/* x86-64 for the user host: the saved registers, and reads that may fault. */
#ifndef PTAP_RUNTIME_USER_X86_64_H
#define PTAP_RUNTIME_USER_X86_64_H

#include "runtime/abi.h"

/* In DWARF's numbering. */
enum ptap_register {
    PTAP_RAX,
    PTAP_RDX,
    PTAP_RCX,
    PTAP_RBX,
    PTAP_RSI,
    PTAP_RDI,
    PTAP_RBP,
    PTAP_RSP,
    PTAP_R8,
    PTAP_R9,
    PTAP_R10,
    PTAP_R11,
    PTAP_R12,
    PTAP_R13,
    PTAP_R14,
    PTAP_R15,
    PTAP_RIP,
    PTAP_REGISTERS,
    PTAP_SP = PTAP_RSP,
    PTAP_PC = PTAP_RIP,
    PTAP_GOROUTINE = PTAP_R14, /* in Go code */
};

/* A goroutine has the top of its stack in its second word. */
#define PTAP_GOROUTINE_STACK_TOP 8

/* Where fxsave puts the register with that DWARF number: xmm0 to xmm15, or st0 to st7. 0 for any
   other. */
static inline unsigned ptap_machine_vector_offset(unsigned number)
{
    enum {
        FIRST_XMM = 17,
        FIRST_X87 = 33,
        END_OF_X87 = 41,
        FXSAVE_X87 = 32,
        FXSAVE_XMM = 160
    };
    if (number < FIRST_XMM || number >= END_OF_X87)
        return 0;
    return number < FIRST_X87 ? FXSAVE_XMM + 16 * (number - FIRST_XMM)
                              : FXSAVE_X87 + 16 * (number - FIRST_X87);
}

/* A fault at `instruction` goes on at `recovery`. Each is relative to its own field. */
struct ptap_fixup {
    int32_t instruction, recovery;
};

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

static inline void ptap_machine_prepare_to_write(const void *place)
{
    __asm__("prefetchw (%0)" : : "r"(place));
}

static inline uint64_t ptap_machine_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

#endif
