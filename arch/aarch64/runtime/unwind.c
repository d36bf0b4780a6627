/* Steps through arm64 code that has no rules, such as a JIT compiler's, by reading the code. */
#include "runtime/stacks/unwind_walk.h"

enum {
    WORD = sizeof(uint64_t),
    SIZE = 4,              /* of an instruction */
    SAVED_REGISTERS = 312, /* where they lie in a signal frame: x0 to x30, sp and pc */
};

#define SIGNAL_RETURN 0xd4000001d2801168ULL /* mov x8, #139; svc #0 */

static uint64_t code_at(struct ptap_context *context, uint64_t address, size_t size)
{
    uint64_t bytes = 0;
    return address % SIZE == 0 && ptap_host_read(context, &bytes, address, size) ? bytes : 0;
}

static bool is_direct_call(uint32_t word)
{
    return word >> 26 == 0x25;
}

static bool is_landing_pad(uint32_t word)
{
    return (word & 0xffffff3f) == 0xd503241f;
}

bool ptap_follows_call(struct ptap_context *context, uint64_t address)
{
#ifdef PTAP_HOST_LACKS_GENERATED_CODE
    if (ptap_host_is_generated_code(context, address - 1))
        return true;
#endif
    uint32_t word = code_at(context, address - SIZE, SIZE);
    return is_direct_call(word) || (word & 0xfefff000) == 0xd63f0000; /* blr, blraa */
}

uint64_t ptap_direct_callee(struct ptap_context *context, uint64_t address)
{
    uint32_t word = code_at(context, address - SIZE, SIZE);
    return is_direct_call(word) ? address - SIZE + ((int32_t)(word << 6) >> 4) : 0;
}

/* Like a linker's veneer, it begins by making an address in x16. */
bool ptap_is_import_stub(struct ptap_context *context, uint64_t address)
{
    address += is_landing_pad(code_at(context, address, SIZE)) ? SIZE : 0;
    return (code_at(context, address, SIZE) & 0x9f00001f) == 0x90000010;
}

bool ptap_is_signal_return(struct ptap_context *context, uint64_t address)
{
    return code_at(context, address, WORD) == SIGNAL_RETURN ||
           code_at(context, address - SIZE, WORD) == SIGNAL_RETURN;
}

bool ptap_step_over_signal(struct ptap_walk *walk)
{
    if (!ptap_host_read(walk->context, walk->registers, walk->registers[PTAP_SP] + SAVED_REGISTERS,
                        sizeof walk->registers))
        return false;
    walk->known = PTAP_BIT(PTAP_UNWIND_REGISTERS) - 1;
    walk->frame = ptap_frame_address(walk->registers[PTAP_PC]);
    return true;
}

static void return_to(struct ptap_walk *walk, uint64_t word)
{
    walk->registers[PTAP_PC] = ptap_machine_plain_address(word);
    walk->frame = walk->registers[PTAP_PC] | PTAP_FRAME_RETURNS;
    walk->known &= ~PTAP_BIT(PTAP_LR);
}

bool ptap_step_from_entry(struct ptap_walk *walk)
{
    bool has_link = walk->known & PTAP_BIT(PTAP_LR);
    if (has_link)
        return_to(walk, walk->registers[PTAP_LR]);
    return has_link;
}

/* Whether the thread stands before its frame pointer is set, or after that has been given back. */
static bool is_outside_frame(const struct ptap_walk *walk)
{
    uint32_t next = code_at(walk->context, walk->registers[PTAP_PC], SIZE);
    uint32_t before = code_at(walk->context, walk->registers[PTAP_PC] - SIZE, SIZE);
    return is_landing_pad(next) || (next & 0xffffff3f) == 0xd503233f || /* paciasp, autiasp */
           (next & 0xfffff000) == 0xd65f0000 ||                         /* ret, retaa */
           (next & 0xfe407fff) == 0xa8007bfd ||                         /* stp x29, x30, [sp] */
           (next & 0xffc003ff) == 0x910003fd ||                         /* add x29, sp */
           (before & 0xfe407fff) == 0xa8407bfd;                         /* ldp x29, x30, [sp] */
}

/* A frame pointer may point anywhere in its frame, so it does not say where the caller's stack
   pointer is. But a caller with rules says where its own frame pointer points. */
static void find_stack_pointer(struct ptap_walk *walk)
{
    uint64_t inside = ptap_frame_inside(walk->frame);
    const struct ptap_unwind_rule *rule =
        ptap_rule_in(ptap_mapping_at(walk->image, inside), inside);
    if (!rule || rule->quick.kind != PTAP_RULE_FROM_STACK || !rule->quick.saved_frame_pointer)
        return;
    uint64_t found =
        walk->registers[PTAP_FP] - rule->quick.saved_frame_pointer - rule->quick.frame_size;
    if (ptap_may_be_frame(found, walk->registers[PTAP_SP]))
        walk->registers[PTAP_SP] = found;
}

bool ptap_step_by_frame_pointer(struct ptap_walk *walk)
{
    bool uses_frame_pointer =
        walk->frame & PTAP_FRAME_RETURNS || !is_outside_frame(walk) || !ptap_step_from_entry(walk);
    if (uses_frame_pointer) {
        uint64_t frame_pointer = walk->registers[PTAP_FP], record[2];
        if (!ptap_may_be_frame(frame_pointer, walk->registers[PTAP_SP]) ||
            !ptap_host_read(walk->context, record, frame_pointer, sizeof record))
            return false;
        walk->registers[PTAP_FP] = record[0];
        walk->registers[PTAP_SP] = frame_pointer + sizeof record;
        return_to(walk, record[1]);
    }
    walk->known = PTAP_WALK_BASICS;
    find_stack_pointer(walk);
    uint64_t caller = walk->registers[PTAP_PC];
    if (ptap_follows_call(walk->context, caller) &&
        !(uses_frame_pointer && ptap_called_other_code(walk, caller)))
        return true;
    return ptap_is_signal_return(walk->context, caller) || ptap_chain_reaches_call(walk);
}
