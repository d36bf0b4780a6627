/* Stubs that lie more than 2 GiB from their code. Whatever in a stub counts on reaching the program
   is sent through a few more instructions at the stub's end, which have the whole address. Those
   borrow a register, and keep it on the stack beyond the red zone. */
#include "arch/x86_64/patch/assembly.h"
#include "arch/x86_64/patch/operands.h"
#include "runner/patch/plan/jumps.h"
#include "runner/patch/plan/stub.h"

#include <string.h>

enum {
    WORD = 8,
    BEYOND = PTAP_RED_ZONE + WORD, /* a word that is free to use */
};

/* An instruction of the stub that has a relative link. */
struct detour {
    struct plan *plan;
    struct origin origin;
    struct instruction instruction;
    uint64_t target;
};

/* A thread at the next instruction can be put back at the moved one, with this added to its stack.
 */
static void add_step(const struct detour *detour, uint8_t stack)
{
    VECTOR_PUSH(&detour->plan->origins, {.original = detour->origin.original,
                                         .offset = detour->plan->stub.length,
                                         .stack = detour->origin.stack + stack,
                                         .kind = ORIGIN_MIDWAY});
}

/* As add_step(), for an instruction at which that register is pushed. */
static void add_access(const struct detour *detour, uint8_t stack, uint8_t in_dwarf)
{
    add_step(detour, stack);
    VECTOR_LAST(&detour->plan->origins).spilled = in_dwarf + 1;
    VECTOR_LAST(&detour->plan->origins).pushed = true;
}

static void add_target(const struct detour *detour)
{
    struct text *stub = &detour->plan->stub;
    VECTOR_PUSH(&detour->plan->links,
                {.value = detour->target, .offset = stub->length, .kind = LINK_ABSOLUTE});
    text_add_bytes(stub, &detour->target, WORD);
}

static void add_stack_change(const struct detour *detour, int32_t distance)
{
    ADD_BYTES(&detour->plan->stub, 0x48, 0x8d, 0xa4, 0x24); /* lea distance(%rsp), %rsp */
    add_32(&detour->plan->stub, distance);
}

static void add_way_back(const struct detour *detour, uint8_t stack)
{
    struct text *stub = &detour->plan->stub;
    add_step(detour, stack + PTAP_RED_ZONE);
    add_stack_change(detour, PTAP_RED_ZONE);
    add_step(detour, stack);
    ADD_BYTES(stub, 0xe9);
    add_32(stub, detour->origin.offset + detour->instruction.length - (stub->length + 4));
}

/* Copies the word at the target to `depth` bytes below where the stack pointer was, and leaves
   that pointer at BEYOND. */
static void add_word_copy(const struct detour *detour, uint8_t depth)
{
    struct text *stub = &detour->plan->stub;
    add_step(detour, 0);
    add_stack_change(detour, -BEYOND);
    add_step(detour, BEYOND);
    ADD_BYTES(stub, 0x50); /* push %rax */
    add_step(detour, BEYOND + WORD);
    ADD_BYTES(stub, 0x48, 0xa1); /* movabs target, %rax */
    add_target(detour);
    add_access(detour, BEYOND + WORD, PTAP_RAX);
    ADD_BYTES(stub, 0x48, 0x89, 0x84, 0x24); /* mov %rax, distance(%rsp) */
    add_32(stub, BEYOND + WORD - depth);
    add_access(detour, BEYOND + WORD, PTAP_RAX);
    ADD_BYTES(stub, 0x58); /* pop %rax */
}

static void add_far_indirect_jump(const struct detour *detour)
{
    add_word_copy(detour, BEYOND);
    add_step(detour, BEYOND);
    ADD_BYTES(&detour->plan->stub, 0xc2, PTAP_RED_ZONE, 0); /* ret $128 */
}

static void add_far_operand(const struct detour *detour, const struct rebased *rebased)
{
    struct text *stub = &detour->plan->stub;
    add_step(detour, 0);
    add_stack_change(detour, -PTAP_RED_ZONE);
    add_step(detour, PTAP_RED_ZONE);
    ADD_BYTES(stub, 0x50 | rebased->base); /* push */
    add_step(detour, BEYOND);
    ADD_BYTES(stub, 0x48, 0xb8 | rebased->base); /* movabs $target */
    add_target(detour);
    add_access(detour, BEYOND, rebased->base_in_dwarf);
    text_add_bytes(stub, rebased->bytes, detour->instruction.length);
    struct detour done = *detour;
    done.origin.original += detour->instruction.length;
    add_access(&done, BEYOND, rebased->base_in_dwarf);
    ADD_BYTES(stub, 0x58 | rebased->base); /* pop */
    add_way_back(&done, 0);
}

/* False if the instruction has no far form. */
static bool add_far_access(const struct detour *detour, const uint8_t *bytes)
{
    struct rebased rebased;
    if (detour->instruction.flow == FLOW_INDIRECT_JUMP) {
        add_far_indirect_jump(detour);
    } else if (bytes[0] == 0xff && bytes[1] == 0x35) { /* push target(%rip) */
        add_word_copy(detour, WORD);
        add_way_back(detour, WORD);
    } else {
        instruction_rebase(bytes, detour->instruction.length, &rebased);
        if (rebased.uses_stack)
            return false;
        add_far_operand(detour, &rebased);
    }
    return true;
}

static bool reroute(struct plan *plan, struct link link)
{
    struct detour detour = {
        plan, plan->origins.items[COUNT_UP_TO(&plan->origins, offset, link.offset) - 1],
        .target = link.value};
    uint32_t start = detour.origin.offset, way = plan->stub.length;
    const uint8_t *bytes = (const uint8_t *)plan->stub.bytes + start;
    if (!instruction_decode(bytes, link.from - start, 0, &detour.instruction))
        return false;
    if (instruction_is_direct_jump(&detour.instruction)) {
        uint32_t distance = way - link.from;
        far_jump_add(plan, detour.target);
        memcpy(plan->stub.bytes + link.offset, &distance, sizeof distance);
        return true;
    }
    if (!add_far_access(&detour, bytes))
        return false;
    jump_write((uint8_t *)plan->stub.bytes + start, start, way);
    return true;
}

void stub_make_far(struct plan *plan)
{
    plan->is_far = true;
    for (size_t index = plan->links.count; index-- > 0;)
        if (plan->links.items[index].kind == LINK_RELATIVE &&
            reroute(plan, plan->links.items[index]))
            VECTOR_DROP(&plan->links, &plan->links.items[index]);
}
