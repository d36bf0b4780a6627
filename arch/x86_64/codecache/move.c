/* Moving instructions far from where they were. Relative operands borrow a register. */
#include "arch/x86_64/codecache/move.h"
#include "arch/x86_64/patch/operands.h"

enum {
    WORD = 8,
};

static int32_t next_of(const struct mover *mover)
{
    return mover->is_step ? PTAP_THREAD_STEP_NEXT : PTAP_THREAD_NEXT;
}

static int32_t spill_of(const struct mover *mover)
{
    return mover->is_step ? PTAP_THREAD_STEP_SPILL : PTAP_THREAD_SPILL;
}

static void add_slot_access(struct text *bytes, uint8_t prefix, uint8_t opcode, uint8_t operation,
                            int32_t offset)
{
    ADD_BYTES(bytes, 0x65);
    if (prefix)
        ADD_BYTES(bytes, prefix);
    ADD_BYTES(bytes, opcode, (operation & 7) << 3 | 4, 0x25);
    add_32(bytes, offset);
}

void move_add_store(struct text *bytes, uint8_t number, int32_t offset)
{
    add_slot_access(bytes, 0x48 | (number >> 3) << 2, 0x89, number, offset);
}

void move_add_load(struct text *bytes, uint8_t number, int32_t offset)
{
    add_slot_access(bytes, 0x48 | (number >> 3) << 2, 0x8b, number, offset);
}

void move_add_store_32(struct text *bytes, uint32_t value, int32_t offset)
{
    add_slot_access(bytes, 0, 0xc7, 0, offset);
    add_32(bytes, value);
}

void move_add_constant(struct text *bytes, uint8_t number, uint64_t value)
{
    ADD_BYTES(bytes, 0x48 | number >> 3, 0xb8 | (number & 7));
    text_add_bytes(bytes, &value, sizeof value);
}

void move_align(struct block_output *output)
{
    while (move_offset(output) % WORD)
        ADD_BYTES(&output->bytes, TRAP);
}

void move_add_hook_call(struct block_output *output, struct origin origin, uint32_t record)
{
    uint32_t start = move_offset(output);
    hook_call_add(&output->bytes, start, 0, record);
    hook_call_add_origins(output->origins, start, origin);
}

/* Should the supervisor have died, the trampoline does nothing, and `next` leads to the program. */
void move_add_way_out(struct block_output *output, struct origin origin, uint32_t record)
{
    move_add_hook_call(output, origin, record);
    origin.kind = ORIGIN_MIDWAY;
    move_add_origin(output, origin);
    add_slot_access(&output->bytes, 0, 0xff, 4, PTAP_THREAD_NEXT); /* jmp */
}

/* Adds what runs once the address at which to go on is in the slot. */
static void add_way_out(const struct mover *mover, struct origin origin, uint32_t exit)
{
    struct block_output *output = mover->output;
    if (!mover->is_step) {
        move_add_way_out(output, origin, exit);
        return;
    }
    move_add_origin(output, origin);
    ADD_BYTES(&output->bytes, JUMP);
    add_32(&output->bytes, 0 - (move_offset(output) + 4));
}

void move_add_threshold(struct block_output *output, uint64_t address)
{
    (void)output, (void)address;
}

void move_add_exit(const struct mover *mover, struct origin origin, uint32_t exit)
{
    struct block_output *output = mover->output;
    if (mover->add_exit) {
        mover->add_exit(mover, exit);
        return;
    }
    uint64_t next =
        output->way_to ? output->way_to(output->data, origin.original) : origin.original;
    if (!mover->is_step) /* a signal must wait until the branch has been reported */
        origin.kind = ORIGIN_MIDWAY;
    for (int half = 0; half < 2; half++, origin.kind = ORIGIN_MIDWAY) {
        move_add_origin(output, origin);
        move_add_store_32(&output->bytes, next >> 32 * half, next_of(mover) + 4 * half);
    }
    add_way_out(mover, origin, exit);
}

static void add_computed_exit(const struct mover *mover, uint32_t exit)
{
    if (mover->add_exit)
        mover->add_exit(mover, exit);
    else
        add_way_out(mover,
                    (struct origin){.kind = mover->is_step ? ORIGIN_BEFORE : ORIGIN_MIDWAY,
                                    .base = ORIGIN_FROM_NEXT},
                    exit);
}

bool movable_decode(struct movable *movable, const uint8_t *bytes, size_t size, uint64_t address)
{
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    movable->bytes = bytes;
    movable->exit = movable->bound = 0;
    movable->writes_memory = false;
    if (!instruction_decode(bytes, size, address, &movable->plain) ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &movable->full, operands)))
        return false;
    movable->is_system_call = movable->full.mnemonic == ZYDIS_MNEMONIC_SYSCALL;
    for (unsigned index = 0; index < movable->full.operand_count; index++)
        movable->writes_memory |= operands[index].type == ZYDIS_OPERAND_TYPE_MEMORY &&
                                  operands[index].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    return true;
}

bool movable_can_move(const struct movable *movable)
{
    const ZydisDecodedInstruction *full = &movable->full;
    return full->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR &&
           full->mnemonic != ZYDIS_MNEMONIC_XBEGIN && full->mnemonic != ZYDIS_MNEMONIC_IRETQ &&
           full->mnemonic != ZYDIS_MNEMONIC_SYSENTER &&
           !(movable->plain.encoding.relative_field && !full->raw.imm[0].is_relative &&
             full->address_width != 64);
}

void move_add_data(struct block_output *output, struct movable *movable)
{
    uint64_t return_address = instruction_end(&movable->plain);
    movable->literal = move_offset(output);
    if (instruction_is_call(&movable->plain))
        text_add_bytes(&output->bytes, &return_address, sizeof return_address);
}

static void add_origin_within(struct mover *mover, const struct movable *movable, uint8_t spilled)
{
    struct origin origin = move_origin_within(mover, movable);
    origin.spilled = spilled;
    move_add_origin(mover->output, origin);
}

static void add_with_spare_register(struct mover *mover, const struct movable *movable)
{
    struct rebased rebased;
    instruction_rebase(movable->bytes, movable->plain.length, &rebased);
    uint8_t spilled = rebased.base_in_dwarf + 1;
    move_add_store(&mover->output->bytes, rebased.base, spill_of(mover));
    add_origin_within(mover, movable, spilled);
    move_add_constant(&mover->output->bytes, rebased.base, movable->plain.target);
    add_origin_within(mover, movable, spilled);
    text_add_bytes(&mover->output->bytes, rebased.bytes, movable->plain.length);
    move_add_origin(mover->output, (struct origin){.original = instruction_end(&movable->plain),
                                                   .kind = ORIGIN_BEFORE,
                                                   .spilled = spilled});
    move_add_load(&mover->output->bytes, rebased.base, spill_of(mover));
}

static void add_ordinary(struct mover *mover, const struct movable *movable)
{
    const ZydisDecodedInstruction *full = &movable->full;
    if (!movable->plain.encoding.relative_field)
        text_add_bytes(&mover->output->bytes, movable->bytes, movable->plain.length);
    else if (full->mnemonic == ZYDIS_MNEMONIC_LEA && full->operand_width == 64)
        move_add_constant(&mover->output->bytes, full->raw.rex.R << 3 | full->raw.modrm.reg,
                          movable->plain.target);
    else
        add_with_spare_register(mover, movable);
}

/* Puts the operand of an indirect jump or call in `next`, by way of rax. */
static void add_target_load(struct mover *mover, const struct movable *movable)
{
    const ZydisDecodedInstruction *full = &movable->full;
    struct text *bytes = &mover->output->bytes;
    size_t operand = full->raw.modrm.offset;
    move_add_store(bytes, MOVE_RAX, spill_of(mover));
    add_origin_within(mover, movable, PTAP_RAX + 1);
    if (full->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS)
        ADD_BYTES(bytes, 0x64);
    if (full->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS)
        ADD_BYTES(bytes, 0x65);
    if (full->address_width == 32)
        ADD_BYTES(bytes, 0x67);
    if (movable->plain.encoding.relative_field) {
        ADD_BYTES(bytes, 0x48, 0xa1); /* movabs ADDRESS, %rax */
        text_add_bytes(bytes, &movable->plain.target, WORD);
    } else {
        ADD_BYTES(bytes, 0x48 | full->raw.rex.X << 1 | full->raw.rex.B, 0x8b,
                  movable->bytes[operand] & 0xc7);
        text_add_bytes(bytes, movable->bytes + operand + 1, movable->plain.length - operand - 1);
    }
    add_origin_within(mover, movable, PTAP_RAX + 1);
    move_add_store(bytes, MOVE_RAX, next_of(mover));
    add_origin_within(mover, movable, PTAP_RAX + 1);
    move_add_load(bytes, MOVE_RAX, spill_of(mover));
}

static void add_return_address(struct mover *mover, const struct movable *movable)
{
    ADD_BYTES(&mover->output->bytes, 0xff, 0x35); /* push literal(%rip) */
    add_32(&mover->output->bytes, movable->literal - (move_offset(mover->output) + 4));
    VECTOR_PUSH(&mover->output->successors, instruction_end(&movable->plain));
}

static void add_branch(struct mover *mover, const struct movable *movable)
{
    struct text *bytes = &mover->output->bytes;
    uint8_t opcode = movable->bytes[movable->plain.encoding.opcode_offset];
    if (opcode < 0xe0) {
        ADD_BYTES(bytes, 0x70 | ((opcode & 0x0f) ^ 1), 0);
    } else { /* loop and jrcxz have no opposite */
        text_add_bytes(bytes, movable->bytes, movable->plain.length - 1);
        ADD_BYTES(bytes, HOP_SIZE);
        move_add_origin(mover->output, (struct origin){.original = instruction_end(&movable->plain),
                                                       .kind = ORIGIN_BEFORE});
        ADD_BYTES(bytes, 0xeb, 0);
    }
    size_t over = bytes->length;
    move_add_exit_to(mover, movable->plain.target, movable->exit);
    bytes->bytes[over - 1] = (char)(bytes->length - over);
}

static void add_return(struct mover *mover, const struct movable *movable)
{
    add_slot_access(&mover->output->bytes, 0, 0x8f, 0, next_of(mover)); /* pop */
    if (movable->full.raw.imm[0].size) {
        move_add_origin(mover->output,
                        (struct origin){.kind = ORIGIN_MIDWAY, .base = ORIGIN_FROM_NEXT});
        ADD_BYTES(&mover->output->bytes, 0x48, 0x8d, 0xa4, 0x24); /* lea COUNT(%rsp), %rsp */
        add_32(&mover->output->bytes, movable->full.raw.imm[0].value.u);
    }
}

void move_add_instruction(struct mover *mover, const struct movable *movable)
{
    const struct instruction *plain = &movable->plain;
    if (plain->flow == FLOW_JUMP) {
        move_add_exit_to(mover, plain->target, movable->exit);
        return;
    }
    add_origin_within(mover, movable, 0);
    switch (plain->flow) {
    case FLOW_BRANCH:
        add_branch(mover, movable);
        break;
    case FLOW_CALL:
        add_return_address(mover, movable);
        move_add_exit_to(mover, plain->target, movable->exit);
        break;
    case FLOW_INDIRECT_JUMP:
    case FLOW_INDIRECT_CALL:
        add_target_load(mover, movable);
        if (plain->flow == FLOW_INDIRECT_CALL) {
            add_origin_within(mover, movable, 0);
            add_return_address(mover, movable);
        }
        add_computed_exit(mover, movable->exit);
        break;
    case FLOW_RETURN:
        add_return(mover, movable);
        add_computed_exit(mover, movable->exit);
        break;
    default:
        add_ordinary(mover, movable);
    }
}

size_t move_add_open_branch(struct block_output *output, const struct movable *movable)
{
    uint8_t opcode = movable->bytes[movable->plain.encoding.opcode_offset];
    if (movable->plain.flow != FLOW_BRANCH || opcode >= 0xe0)
        return 0;
    move_add_origin(output,
                    (struct origin){.original = movable->plain.address, .kind = ORIGIN_MIDWAY});
    ADD_BYTES(&output->bytes, 0x0f, 0x80 | (opcode & 0x0f), 0, 0, 0, 0);
    return output->bytes.length;
}

void move_land_branch(struct block_output *output, size_t end)
{
    put_32(output->bytes.bytes + end - 4, output->bytes.length - end);
}
