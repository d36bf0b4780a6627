/* What HotSpot does not publish about its frames on x86-64. */
#ifndef PTAP_MACHINE_RUNTIME_HOTSPOT_H
#define PTAP_MACHINE_RUNTIME_HOTSPOT_H

#include "runtime/stacks/language.h"

enum {
    /* An interpreted frame's fixed part, in bytes from its frame pointer. */
    PTAP_HOTSPOT_CALLER_STACK_AT = -8,
    PTAP_HOTSPOT_METHOD_AT = -24,
    PTAP_HOTSPOT_LOCALS_AT = -56,
    PTAP_HOTSPOT_BYTECODE_AT = -64,
    /* The call stub's frame, likewise. */
    PTAP_HOTSPOT_ENTRY_POINT_AT = -16,
    PTAP_HOTSPOT_CALL_WRAPPER_AT = -48,
    /* The frame through which a virtual thread is entered, likewise. */
    PTAP_HOTSPOT_CONTINUATION_AT = -48,
    /* The interpreter's registers. */
    PTAP_HOTSPOT_BYTECODE = PTAP_R13,
    /* The same while a method is entered, and the return address is off the stack for a while. */
    PTAP_HOTSPOT_CALLER_STACK = PTAP_R13,
    PTAP_HOTSPOT_RETURN_ADDRESS = PTAP_RAX,
};

/* The stub that guards the entry to a compiled method pushes this before its frame pointer. */
#define PTAP_HOTSPOT_BARRIER_COOKIE UINT64_MAX

/* Compiled frames keep the stack aligned, so it is out of line only while the return address is all
   that there is of a frame. */
static inline bool ptap_hotspot_lacks_frame(uint64_t stack_pointer)
{
    return stack_pointer % 16;
}

/* Whether the frame of code that was interrupted at `pc` is only the return address and the
   caller's frame pointer. */
static inline bool ptap_hotspot_has_bare_frame(const struct ptap_language_walk *walk, uint64_t pc)
{
    enum {
        PUSH_RBP = 0x55,
        POP_RBP = 0x5d,
        MOV_RSP_RBP = 0xec8b48,
        SUB_BYTE_RSP = 0xec8348,
        SUB_LONG_RSP = 0xec8148,
    };
    uint64_t before = ptap_language_load(walk, pc - 4, 4);
    uint64_t next = ptap_language_load(walk, pc, 4) & 0xffffff;
    bool has_pushed = before >> 24 == PUSH_RBP || before == ((uint64_t)MOV_RSP_RBP << 8 | PUSH_RBP);
    return (next & 0xff) == POP_RBP ||
           (has_pushed && (next == MOV_RSP_RBP || next == SUB_BYTE_RSP || next == SUB_LONG_RSP));
}

/* Whether that code has made its frame, and is just about to save the frame pointer in it. */
static inline bool ptap_hotspot_is_saving_frame_pointer(const struct ptap_language_walk *walk,
                                                        uint64_t pc)
{
    uint64_t next = ptap_language_load(walk, pc, 4);
    return next == 0x246c8948 || next == 0x24ac8948; /* mov %rbp, N(%rsp) */
}

#endif
