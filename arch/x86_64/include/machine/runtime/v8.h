/* How V8's code makes and leaves its frames on x86-64. */
#ifndef PTAP_MACHINE_RUNTIME_V8_H
#define PTAP_MACHINE_RUNTIME_V8_H

#include "runtime/stacks/language.h"

enum {
    PTAP_V8_CALLED_FUNCTION = PTAP_RDI,
    /* The interpreter's registers. */
    PTAP_V8_BYTECODES = PTAP_R12,
    PTAP_V8_BYTECODE_OFFSET = PTAP_R9,
    /* Of each of the calls to the deoptimizer that end optimized code. */
    PTAP_V8_EXIT_SIZE = 4,
};

/* Where the return address of interrupted code is, if the instructions show that it has no frame
   pointer of its own at the moment; otherwise 0. `start` is that of its function, or 0. */
static inline uint64_t ptap_v8_slot_outside_frame(const struct ptap_language_walk *walk,
                                                  uint64_t start)
{
    enum {
        LONGEST_PROLOGUE = 96,
        RET = 0xc3,
        RET_AND_POP = 0xc2,
    };
    const uint32_t enter = 0xe5894855; /* push %rbp; mov %rsp,%rbp */
    const uint32_t leave = 0x5de58b48; /* mov %rbp,%rsp; pop %rbp */
    uint64_t pc = walk->native->registers[PTAP_RIP], top = walk->native->registers[PTAP_RSP];
    uint64_t next = ptap_language_load(walk, pc, 4), before = ptap_language_load(walk, pc - 8, 8);
    if (ptap_language_load(walk, pc - 1, 4) == enter)
        return top + sizeof top;
    /* After the frame has gone, "cmp $N,REG; jg" asks whether there were surplus arguments. */
    bool has_compared = (uint32_t)before == leave && (before >> 40 & 0xff) == 0x83;
    if (next == enter || (next & 0xff) == RET || (next & 0xff) == RET_AND_POP ||
        before >> 32 == leave || has_compared || next == 0x8d485a41 /* pop %r10; lea */)
        return top;
    for (uint64_t at = pc; at - start < LONGEST_PROLOGUE; at++)
        if (ptap_language_load(walk, at, 4) == enter)
            return top;
    return 0;
}

/* The return address, if the code holds that in a register while it drops its arguments:
   lea (%rsp,COUNT,8),%rsp; push REGISTER; ret. */
static inline uint64_t ptap_v8_held_return_address(const struct ptap_language_walk *walk)
{
    enum {
        LEA_TO_RSP = 0x248d48,
        LEA_SIZE = 4,
        UPPER_REGISTERS = 0x41,
        PUSH = 0x50,
        RET = 0xc3,
    };
    static const uint8_t lower[] = {PTAP_RAX, PTAP_RCX, PTAP_RDX, PTAP_RBX,
                                    PTAP_RSP, PTAP_RBP, PTAP_RSI, PTAP_RDI};
    uint64_t code = ptap_language_load(walk, walk->native->registers[PTAP_RIP], 8);
    code >>= (code & 0xffffff) == LEA_TO_RSP ? 8 * LEA_SIZE : 0;
    bool is_upper = (code & 0xff) == UPPER_REGISTERS;
    code >>= is_upper ? 8 : 0;
    if ((code & 0xfff8) != (RET << 8 | PUSH))
        return 0;
    return walk->native->registers[is_upper ? PTAP_R8 + code % 8 : lower[code % 8]];
}

#endif
