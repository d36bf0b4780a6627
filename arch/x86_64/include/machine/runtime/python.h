/* The shim through which CPython enters its compiled code on x86-64. It starts a page, pushes the
   registers that a C function must keep, and ends by popping them. */
#ifndef PTAP_MACHINE_RUNTIME_PYTHON_H
#define PTAP_MACHINE_RUNTIME_PYTHON_H

#include "runtime/stacks/language.h"

#define PTAP_PYTHON_SHIM_SIZE 128

/* A run of pushes, or of pops. */
struct ptap_python_moves {
    unsigned count;
    unsigned frame_pointer; /* which of them moves that register, from 1; or 0 */
    unsigned end;
};

static inline struct ptap_python_moves ptap_python_moves(const uint8_t *code, unsigned at,
                                                         unsigned end, unsigned opcode)
{
    enum {
        HIGH_REGISTER = 0x41,
        RBP = 5,
    };
    struct ptap_python_moves moves = {.end = at};
    while (at < end) {
        bool is_high = code[at] == HIGH_REGISTER;
        if ((code[at + is_high] & ~7U) != opcode)
            break;
        moves.count++;
        moves.frame_pointer = code[at] == opcode + RBP ? moves.count : moves.frame_pointer;
        moves.end = at += 1 + is_high;
    }
    return moves;
}

/* If `pc` can be in a shim that has its stack at `top`: where the return address is, and the
   caller's frame pointer. Otherwise 0. */
static inline uint64_t ptap_python_leave_shim(const struct ptap_language_walk *walk, uint64_t pc,
                                              uint64_t top, uint64_t *frame_pointer)
{
    enum {
        PUSH = 0x50,
        POP = 0x58,
        RET = 0xc3,
        LEAST_PUSHES = 5,
    };
    uint8_t code[PTAP_PYTHON_SHIM_SIZE + 2];
    unsigned offset = pc % PTAP_PAGE_SIZE;
    if (offset >= PTAP_PYTHON_SHIM_SIZE ||
        !ptap_host_read(walk->context, code, pc - offset, sizeof code) ||
        ptap_python_moves(code, 0, PTAP_PYTHON_SHIM_SIZE, PUSH).count < LEAST_PUSHES)
        return 0;
    struct ptap_python_moves moves = ptap_python_moves(code, offset, PTAP_PYTHON_SHIM_SIZE, POP);
    unsigned below = moves.frame_pointer - 1;
    if (code[moves.end] != RET) {
        moves = ptap_python_moves(code, 0, offset, PUSH);
        below = moves.count - moves.frame_pointer;
    }
    if (moves.frame_pointer)
        *frame_pointer = ptap_word_at(walk, top + below * sizeof top);
    return top + moves.count * sizeof top;
}

#endif
