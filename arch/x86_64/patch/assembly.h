/* Writing x86-64 code: what stubs and the code cache have in common. */
#ifndef PTAP_ARCH_X86_64_PATCH_ASSEMBLY_H
#define PTAP_ARCH_X86_64_PATCH_ASSEMBLY_H

#include "machine/abi/stack.h"
#include "runner/patch/plan/plan.h"

#define ADD_BYTES(text, ...)                                                                       \
    text_add_bytes(text, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

enum {
    TRAP = 0xcc,
    JUMP = 0xe9,
    HOP = 0xeb,
};

/* Offsets within a call of the trampoline. */
enum {
    HOOK_CALL_CALL = 5,
    HOOK_CALL_RETURN = 11,
    HOOK_CALL_LAST = 18,
    HOOK_CALL_SIZE = 26,
};

/* Where a hop at `from` leads with that second byte. */
static inline uint64_t hop_target(uint64_t from, uint8_t distance)
{
    return from + HOP_SIZE + (int8_t)distance;
}

static inline void add_32(struct text *text, uint32_t value)
{
    text_add_bytes(text, &value, sizeof value);
}

static inline void put_32(void *at, uint32_t value)
{
    __builtin_memcpy(at, &value, sizeof value);
}

/* Adds the part of a hook's call to which the trampoline returns. */
static inline void hook_call_add_end(struct text *text, uint32_t callout_distance)
{
    ADD_BYTES(text, 0x0f, 0x1f, 0x80); /* nopl callout(%rax) */
    add_32(text, callout_distance);
    ADD_BYTES(text, 0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0); /* lea 128(%rsp), %rsp */
}

/* Adds a call of the trampoline. `start` is where the code goes, `trampoline` where the
   trampoline's address is kept, and `callout` where its record is. All three count from the same
   address. */
static inline void hook_call_add(struct text *text, uint32_t start, uint32_t trampoline,
                                 uint32_t callout)
{
    ADD_BYTES(text, 0x48, 0x8d, 0x64, 0x24, 0x80); /* lea -128(%rsp), %rsp */
    ADD_BYTES(text, 0xff, 0x15);                   /* call *trampoline(%rip) */
    add_32(text, trampoline - (start + HOOK_CALL_RETURN));
    hook_call_add_end(text, callout - (start + HOOK_CALL_RETURN));
}

/* Adds the origins of such a call, given that of its first instruction. */
static inline void hook_call_add_origins(struct origins *origins, uint32_t start,
                                         struct origin origin)
{
    static const uint8_t offsets[] = {0, HOOK_CALL_CALL, HOOK_CALL_RETURN, HOOK_CALL_LAST};
    for (size_t index = 0; index < COUNT_OF(offsets); index++) {
        origin.offset = start + offsets[index];
        VECTOR_PUSH(origins, origin);
        origin = (struct origin){.original = origin.original,
                                 .base = origin.base,
                                 .kind = ORIGIN_MIDWAY,
                                 .stack = PTAP_RED_ZONE};
    }
}

/* Adds `jmp *0(%rip)`, with the binary's address `target` after it. */
static inline void far_jump_add(struct plan *plan, uint64_t target)
{
    VECTOR_PUSH(&plan->origins, {target, plan->stub.length, .kind = ORIGIN_BEFORE});
    ADD_BYTES(&plan->stub, 0xff, 0x25, 0, 0, 0, 0);
    VECTOR_PUSH(&plan->links, {target, plan->stub.length, .kind = LINK_ABSOLUTE, .is_exit = true});
    text_add_bytes(&plan->stub, &target, sizeof target);
}

#endif
