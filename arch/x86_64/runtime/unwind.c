/* Steps through x86-64 code that has no rules, such as a JIT compiler's, by reading the code. */
#include "runtime/stacks/unwind_walk.h"

enum {
    WORD = sizeof(uint64_t),
    PUSH_RBP = 0x55,
    POP_RBP = 0x5d,
    RET = 0xc3,
    RET_AND_POP = 0xc2,
    BND = 0xf2,
    CALL_RELATIVE = 0xe8,
    CALL_RELATIVE_SIZE = 5,
    INDIRECT = 0xff, /* a call if the next byte's middle field is 2 */
    LONGEST_CALL = 7,
    SAVED_REGISTERS = 40, /* where they lie in a ucontext_t */
};

#define ENDBR64 0xfa1e0ff3U
#define MOV_RSP_RBP 0xe58948U /* three bytes, in either of two encodings */
#define MOV_RSP_RBP_REVERSED 0xec8b48U
#define ADD_TO_RSP 0xc48348U /* a byte follows */

static uint64_t code_at(struct ptap_context *context, uint64_t address, size_t size)
{
    uint64_t bytes = 0;
    return ptap_host_read(context, &bytes, address, size) ? bytes : 0;
}

/* The length of "ff /2", from the two bytes after its opcode. */
static unsigned indirect_call_size(unsigned modrm, unsigned sib)
{
    unsigned mode = modrm >> 6, has_sib = mode != 3 && (modrm & 7) == 4;
    bool has_no_base = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
    return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

bool ptap_follows_call(struct ptap_context *context, uint64_t address)
{
    uint8_t code[LONGEST_CALL + 1] = {0};
#ifdef PTAP_HOST_LACKS_GENERATED_CODE
    if (ptap_host_is_generated_code(context, address - 1))
        return true;
#endif
    /* The call may be the first thing in its mapping. */
    for (unsigned size = LONGEST_CALL; size >= 2; size--)
        if (ptap_host_read(context, code + LONGEST_CALL - size, address - size, size))
            break;
    for (unsigned size = 2; size <= LONGEST_CALL; size++) {
        const uint8_t *call = code + LONGEST_CALL - size;
        if (call[0] == INDIRECT && (call[1] >> 3 & 7) == 2 &&
            indirect_call_size(call[1], call[2]) == size)
            return true;
    }
    return code[LONGEST_CALL - CALL_RELATIVE_SIZE] == CALL_RELATIVE;
}

uint64_t ptap_direct_callee(struct ptap_context *context, uint64_t address)
{
    uint64_t call = code_at(context, address - CALL_RELATIVE_SIZE, CALL_RELATIVE_SIZE);
    return (call & 0xff) == CALL_RELATIVE ? address + (int32_t)(call >> 8) : 0;
}

bool ptap_is_signal_return(struct ptap_context *context, uint64_t address)
{
    static const uint8_t wide[] = {0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05}; /* rt_sigreturn */
    static const uint8_t narrow[] = {0xb8, 15, 0, 0, 0, 0x0f, 0x05};
    uint8_t code[sizeof wide];
    return ptap_host_read(context, code, address, sizeof code) &&
           (!memcmp(code, wide, sizeof wide) || !memcmp(code, narrow, sizeof narrow));
}

bool ptap_step_over_signal(struct ptap_walk *walk)
{
    static const uint8_t order[] = {PTAP_R8,  PTAP_R9,  PTAP_R10, PTAP_R11, PTAP_R12, PTAP_R13,
                                    PTAP_R14, PTAP_R15, PTAP_RDI, PTAP_RSI, PTAP_RBP, PTAP_RBX,
                                    PTAP_RDX, PTAP_RAX, PTAP_RCX, PTAP_RSP, PTAP_RIP};
    uint64_t saved[sizeof order];
    if (!ptap_host_read(walk->context, saved, walk->registers[PTAP_RSP] + SAVED_REGISTERS,
                        sizeof saved))
        return false;
    for (unsigned index = 0; index < sizeof order; index++)
        walk->registers[order[index]] = saved[index];
    walk->known = PTAP_BIT(PTAP_UNWIND_REGISTERS) - 1;
    walk->frame = ptap_frame_address(walk->registers[PTAP_RIP]);
    return true;
}

static bool return_from(struct ptap_walk *walk, uint64_t slot)
{
    if (!ptap_host_load(walk->context, slot, WORD, &walk->registers[PTAP_RIP]))
        return false;
    walk->registers[PTAP_RSP] = slot + WORD;
    walk->frame = walk->registers[PTAP_RIP] | PTAP_FRAME_RETURNS;
    return true;
}

bool ptap_step_from_entry(struct ptap_walk *walk)
{
    return return_from(walk, walk->registers[PTAP_RSP]);
}

/* Where the return address is, if the thread stands before its frame is made or after it is gone;
   otherwise 0. */
static uint64_t slot_outside_frame(const struct ptap_walk *walk)
{
    uint64_t pc = walk->registers[PTAP_RIP], stack_pointer = walk->registers[PTAP_RSP];
    uint64_t first = code_at(walk->context, pc, 1), three = code_at(walk->context, pc, 3);
    if (first == RET || first == RET_AND_POP || first == PUSH_RBP ||
        code_at(walk->context, pc, 4) == ENDBR64)
        return stack_pointer;
    if ((three == MOV_RSP_RBP || three == MOV_RSP_RBP_REVERSED) &&
        code_at(walk->context, pc - 1, 1) == PUSH_RBP)
        return stack_pointer + WORD;
    /* The byte before could also end another instruction, so the stack must agree. */
    if (code_at(walk->context, pc - 1, 1) == POP_RBP &&
        ptap_follows_call(walk->context, code_at(walk->context, stack_pointer, WORD)))
        return stack_pointer;
    return 0;
}

/* Likewise if all that the code has left to do is "add $N,%rsp; ret", as in the trampolines that
   CPython makes for perf. */
static uint64_t slot_of_trampoline(const struct ptap_walk *walk)
{
    uint64_t code = code_at(walk->context, walk->registers[PTAP_RIP], 5), size = code >> 24 & 0xff;
    bool is_trampoline = (code & 0xffffff) == ADD_TO_RSP && code >> 32 == RET && size <= 0x7f;
    return is_trampoline ? walk->registers[PTAP_RSP] + size : 0;
}

bool ptap_is_import_stub(struct ptap_context *context, uint64_t address)
{
    address += code_at(context, address, 4) == ENDBR64 ? 4 : 0;
    address += code_at(context, address, 1) == BND;
    return code_at(context, address, 1) == INDIRECT;
}

bool ptap_step_by_frame_pointer(struct ptap_walk *walk)
{
    uint64_t slot = walk->frame & PTAP_FRAME_RETURNS ? 0 : slot_outside_frame(walk);
    slot = slot ? slot : slot_of_trampoline(walk);
    bool uses_frame_pointer = !slot;
    uint64_t frame_pointer = walk->registers[PTAP_RBP];
    if (uses_frame_pointer) {
        slot = frame_pointer + WORD;
        if (!ptap_may_be_frame(frame_pointer, walk->registers[PTAP_RSP]) ||
            !ptap_host_load(walk->context, frame_pointer, WORD, &walk->registers[PTAP_RBP]))
            return false;
    }
    walk->known = PTAP_WALK_BASICS;
    if (!return_from(walk, slot))
        return false;
    uint64_t caller = walk->registers[PTAP_RIP];
    if (ptap_follows_call(walk->context, caller) &&
        !(uses_frame_pointer && ptap_called_other_code(walk, caller)))
        return true;
    return ptap_is_signal_return(walk->context, caller) || ptap_chain_reaches_call(walk);
}
