/* glibc leaves a hole in its rules from its clone system calls up to the branch that tells the two
   threads apart, since no plain rule is right for both. A sample of a thread that makes others
   lands just there. */
#include "binary/unwind/inference.h"

#include <dwarf.h>
#include <string.h>

enum {
    SHORT_JUMP_IF_LESS = 0x7c,
    NEAR_JUMP_IF_LESS = 0x8c, /* after 0x0f */
};

/* Of "syscall; test %rax,%rax; jl failed; jz child; ret", or 0 for other code. */
static size_t hole_size(const uint8_t *code, size_t size)
{
    static const uint8_t call[] = {0x0f, 0x05, 0x48, 0x85, 0xc0}, part[] = {0x74, 0x01, 0xc3};
    if (size < sizeof call + 6 + sizeof part || memcmp(code, call, sizeof call) != 0)
        return 0;
    const uint8_t *jump = code + sizeof call;
    size_t length = jump[0] == SHORT_JUMP_IF_LESS                     ? 2
                    : jump[0] == 0x0f && jump[1] == NEAR_JUMP_IF_LESS ? 6
                                                                      : 0;
    return length && !memcmp(jump + length, part, sizeof part) ? sizeof call + length + sizeof part
                                                               : 0;
}

uint64_t unwind_add_clone(struct binary *binary, struct unwind_builder *builder, uint64_t address,
                          uint64_t limit)
{
    /* The new thread has 0 in rax, and no caller. */
    static const uint8_t caller[] = {DW_OP_breg0, 0,          DW_OP_bra,   4,
                                     0,           DW_OP_lit0, DW_OP_skip,  3,
                                     0,           DW_OP_lit8, DW_OP_minus, DW_OP_deref};
    size_t size = 0;
    const uint8_t *code = binary_bytes(binary, address, &size);
    size = code ? hole_size(code, size) : 0;
    if (!size || address + size > limit)
        return address;
    struct frame_state state = {.changed = 1U << PTAP_UNWIND_CFA | 1U << PTAP_UNWIND_PC};
    state.steps[PTAP_UNWIND_CFA] = (struct ptap_unwind_step){
        PTAP_UNWIND_CFA, PTAP_STEP_REGISTER, {PTAP_UNWIND_STACK_POINTER}, sizeof(uint64_t)};
    state.steps[PTAP_UNWIND_PC] =
        (struct ptap_unwind_step){PTAP_UNWIND_PC,
                                  PTAP_STEP_EXPRESSION,
                                  {sizeof caller},
                                  unwind_add_expression(builder, caller, sizeof caller)};
    unwind_add_row(builder, address, &state);
    unwind_add_gap(builder, address + size, false);
    return address + size;
}
