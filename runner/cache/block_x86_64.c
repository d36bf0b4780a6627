/* Blocks for x86-64. A block is its records and then its code. The cache is too far from the
   program for relative operands, so those borrow a register; the thread's slot, by way of GS, holds
   that register meanwhile, and the address at which to go on. */
#include "runner/cache/block.h"
#include "runner/cache/text.h"

#include "runner/patch/assembly_x86_64.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum {
    WORD = 8,
    MOST_INSTRUCTIONS = 48,
    SYSCALL_SIZE = 2,
    RAX = 0,
};

struct decoded {
    struct instruction plain;
    ZydisDecodedInstruction full;
    uint32_t step, exit, literal; /* the offsets of its records */
};

struct translator {
    struct block_output *output;
    struct text *bytes;
    const struct block_source *source;
    struct decoded decoded[MOST_INSTRUCTIONS];
    size_t count;
    bool fresh; /* nothing of the current instruction has happened yet */
};

static uint32_t here(const struct block_output *output)
{
    return output->address - output->cache + output->bytes.length;
}

static void add_place(struct block_output *output, struct place place)
{
    place.offset = here(output);
    VECTOR_PUSH(output->places, place);
}

/* An instruction with the operand %gs:OFFSET. */
static void add_slot_access(struct text *bytes, uint8_t prefix, uint8_t opcode, uint8_t operation,
                            int32_t offset)
{
    ADD_BYTES(bytes, 0x65);
    if (prefix)
        ADD_BYTES(bytes, prefix);
    ADD_BYTES(bytes, opcode, operation << 3 | 4, 0x25);
    add_32(bytes, offset);
}

static void add_store(struct text *bytes, uint8_t number, int32_t offset)
{
    add_slot_access(bytes, 0x48, 0x89, number, offset);
}

static void add_load(struct text *bytes, uint8_t number, int32_t offset)
{
    add_slot_access(bytes, 0x48, 0x8b, number, offset);
}

static void add_constant(struct text *bytes, uint8_t number, uint64_t value)
{
    ADD_BYTES(bytes, 0x48 | number >> 3, 0xb8 | (number & 7));
    text_add_bytes(bytes, &value, sizeof value);
}

static void add_hook_call(struct block_output *output, struct place place, uint32_t record)
{
    uint32_t start = here(output);
    hook_call_add(&output->bytes, start, 0, record);
    hook_call_add_places(output->places, start, place);
}

static void add_way_on(struct block_output *output, struct place place)
{
    place.kind = PLACE_MIDWAY;
    add_place(output, place);
    add_slot_access(&output->bytes, 0, 0xff, 4, PTAP_THREAD_NEXT); /* jmp */
}

/* Should the supervisor have died, the trampoline does nothing, and `next` leads to the program. */
static void add_direct_exit(struct block_output *output, struct place place, uint32_t record)
{
    for (int half = 0; half < 2; half++, place.kind = PLACE_MIDWAY) {
        add_place(output, place);
        add_slot_access(&output->bytes, 0, 0xc7, 0, PTAP_THREAD_NEXT + 4 * half); /* movl */
        add_32(&output->bytes, place.original >> 32 * half);
    }
    add_hook_call(output, place, record);
    add_way_on(output, place);
}

static void add_exit_to(struct block_output *output, uint64_t target, uint32_t record)
{
    VECTOR_PUSH(&output->successors, target);
    add_direct_exit(output, (struct place){.original = target, .kind = PLACE_BEFORE}, record);
}

static void add_computed_exit(struct block_output *output, uint32_t record)
{
    struct place place = {.kind = PLACE_BEFORE, .base = PLACE_FROM_NEXT};
    add_hook_call(output, place, record);
    add_way_on(output, place);
}

static uint32_t add_record(struct block_output *output, struct ptap_placement *record)
{
    uint32_t offset = here(output);
    record->backward = true;
    text_add_bytes(&output->bytes, record, sizeof *record);
    return offset;
}

static void align(struct block_output *output)
{
    while (here(output) % WORD)
        ADD_BYTES(&output->bytes, 0xcc);
}

struct cache_prologue block_add_prologue(struct block_output *output, uint64_t trampoline)
{
    struct text *bytes = &output->bytes;
    struct cache_prologue prologue;
    struct place place = {.base = PLACE_FROM_AFTER_CALL, .kind = PLACE_BEFORE};
    text_add_bytes(bytes, &trampoline, sizeof trampoline);
    uint32_t record = add_record(output, &(struct ptap_placement){.role = PTAP_ROLE_ENTRANCE});
    prologue.system_call = output->cache + here(output);
    add_place(output, (struct place){.original = -SYSCALL_SIZE,
                                     .base = PLACE_FROM_AFTER_CALL,
                                     .kind = PLACE_NO_STEP});
    ADD_BYTES(bytes, 0x0f, 0x05);
    prologue.entrance = output->cache + here(output);
    add_place(output, place);
    add_store(bytes, RAX, PTAP_THREAD_SPILL);
    place.spilled = PTAP_RAX + 1;
    add_place(output, place);
    add_load(bytes, RAX, PTAP_THREAD_AFTER_CALL);
    add_place(output, place);
    add_store(bytes, RAX, PTAP_THREAD_NEXT);
    add_place(output, place);
    add_load(bytes, RAX, PTAP_THREAD_SPILL);
    prologue.way_on = output->cache + here(output) + HOOK_CALL_RETURN;
    add_computed_exit(output, record);
    align(output);
    return prologue;
}

static bool can_move(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *full = &decoded->full;
    return full->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR &&
           full->mnemonic != ZYDIS_MNEMONIC_XBEGIN && full->mnemonic != ZYDIS_MNEMONIC_IRETQ &&
           full->mnemonic != ZYDIS_MNEMONIC_SYSENTER &&
           !(decoded->plain.relative_field && !full->raw.imm[0].is_relative &&
             full->address_width != 64);
}

static uint32_t add_text(struct block_output *output, const uint8_t *bytes,
                         const struct instruction *instruction)
{
    char text[256];
    uint32_t offset = here(output);
    instruction_text(bytes, instruction->length, instruction->address, text, sizeof text);
    text_add_bytes(&output->bytes, text, strlen(text) + 1);
    align(output);
    return offset;
}

static bool is_system_call(const struct decoded *decoded)
{
    return decoded->full.mnemonic == ZYDIS_MNEMONIC_SYSCALL;
}

static uint32_t add_exit_record(struct block_output *output, const struct decoded *decoded)
{
    static const uint8_t arrivals[] = {
        [FLOW_BRANCH] = PTAP_ARRIVAL_BRANCH,      [FLOW_JUMP] = PTAP_ARRIVAL_JUMP,
        [FLOW_CALL] = PTAP_ARRIVAL_CALL,          [FLOW_INDIRECT_JUMP] = PTAP_ARRIVAL_INDIRECT_JUMP,
        [FLOW_INDIRECT_CALL] = PTAP_ARRIVAL_CALL, [FLOW_RETURN] = PTAP_ARRIVAL_RETURN,
        [FLOW_HALT] = PTAP_ARRIVAL_NONE,
    };
    const struct instruction *plain = &decoded->plain;
    struct ptap_placement record = {
        .source = plain->address, .role = PTAP_ROLE_EXIT, .detail = arrivals[plain->flow]};
    if (is_system_call(decoded)) {
        record.role = PTAP_ROLE_SYSTEM_CALL;
        record.address = instruction_end(plain);
    } else if (instruction_is_direct_jump(plain) || plain->flow == FLOW_CALL) {
        record.address = plain->target;
    }
    return add_record(output, &record);
}

/* Decodes the next instruction and adds its records. False if it cannot be part of the block. */
static bool take_instruction(struct translator *translator, uint64_t address)
{
    const struct block_source *source = translator->source;
    struct block_output *output = translator->output;
    struct decoded *decoded = &translator->decoded[translator->count];
    size_t at = address - source->address;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    struct ptap_placement step = {.address = address, .role = PTAP_ROLE_STEP};
    bool is_valid =
        instruction_decode(source->bytes + at, source->size - at, address, &decoded->plain) &&
        ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, source->bytes + at, source->size - at,
                                            &decoded->full, operands));
    if (is_valid && source->disassembles)
        step.text =
            (const char *)(output->cache + add_text(output, source->bytes + at, &decoded->plain));
    step.detail = is_valid ? decoded->plain.length : 0;
    if (source->steps || !translator->count)
        decoded->step = add_record(output, &step);
    if (!is_valid || !can_move(decoded))
        return false;
    if ((decoded->plain.flow != FLOW_NEXT && decoded->plain.flow != FLOW_HALT) ||
        is_system_call(decoded))
        decoded->exit = add_exit_record(output, decoded);
    if (instruction_is_call(&decoded->plain)) {
        uint64_t return_address = instruction_end(&decoded->plain);
        decoded->literal = here(output);
        text_add_bytes(&output->bytes, &return_address, sizeof return_address);
    }
    translator->count++;
    return true;
}

/* A place from which a thread can be put back at the instruction, if it faults or has not begun. */
static void add_place_within(struct translator *translator, const struct decoded *decoded,
                             uint8_t spilled)
{
    enum place_kind kind = translator->fresh                            ? PLACE_BEFORE
                           : decoded->plain.flags & INSTRUCTION_NO_STEP ? PLACE_NO_STEP
                                                                        : PLACE_MIDWAY;
    add_place(translator->output,
              (struct place){.original = decoded->plain.address, .kind = kind, .spilled = spilled});
    translator->fresh = false;
}

static void add_with_spare_register(struct translator *translator, const struct decoded *decoded,
                                    const uint8_t *original)
{
    struct rebased rebased;
    instruction_rebase(original, decoded->plain.length, &rebased);
    uint8_t spilled = rebased.base_in_dwarf + 1;
    add_store(translator->bytes, rebased.base, PTAP_THREAD_SPILL);
    add_place_within(translator, decoded, spilled);
    add_constant(translator->bytes, rebased.base, decoded->plain.target);
    add_place_within(translator, decoded, spilled);
    text_add_bytes(translator->bytes, rebased.bytes, decoded->plain.length);
    add_place(translator->output, (struct place){.original = instruction_end(&decoded->plain),
                                                 .kind = PLACE_BEFORE,
                                                 .spilled = spilled});
    add_load(translator->bytes, rebased.base, PTAP_THREAD_SPILL);
}

static void add_ordinary(struct translator *translator, const struct decoded *decoded,
                         const uint8_t *original)
{
    const ZydisDecodedInstruction *full = &decoded->full;
    if (!decoded->plain.relative_field)
        text_add_bytes(translator->bytes, original, decoded->plain.length);
    else if (full->mnemonic == ZYDIS_MNEMONIC_LEA && full->operand_width == 64)
        add_constant(translator->bytes, full->raw.rex.R << 3 | full->raw.modrm.reg,
                     decoded->plain.target);
    else
        add_with_spare_register(translator, decoded, original);
}

/* Puts the operand of an indirect jump or call in `next`, by way of rax. */
static void add_target_load(struct translator *translator, const struct decoded *decoded,
                            const uint8_t *original)
{
    const ZydisDecodedInstruction *full = &decoded->full;
    struct text *bytes = translator->bytes;
    size_t operand = full->raw.modrm.offset;
    add_store(bytes, RAX, PTAP_THREAD_SPILL);
    add_place_within(translator, decoded, PTAP_RAX + 1);
    if (full->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS)
        ADD_BYTES(bytes, 0x64);
    if (full->address_width == 32)
        ADD_BYTES(bytes, 0x67);
    if (decoded->plain.relative_field) {
        ADD_BYTES(bytes, 0x48, 0xa1); /* movabs ADDRESS, %rax */
        text_add_bytes(bytes, &decoded->plain.target, WORD);
    } else {
        ADD_BYTES(bytes, 0x48 | full->raw.rex.X << 1 | full->raw.rex.B, 0x8b,
                  original[operand] & 0xc7);
        text_add_bytes(bytes, original + operand + 1, decoded->plain.length - operand - 1);
    }
    add_place_within(translator, decoded, PTAP_RAX + 1);
    add_store(bytes, RAX, PTAP_THREAD_NEXT);
    add_place_within(translator, decoded, PTAP_RAX + 1);
    add_load(bytes, RAX, PTAP_THREAD_SPILL);
}

static void add_return_address(struct translator *translator, const struct decoded *decoded)
{
    ADD_BYTES(translator->bytes, 0xff, 0x35); /* push literal(%rip) */
    add_32(translator->bytes, decoded->literal - (here(translator->output) + 4));
    VECTOR_PUSH(&translator->output->successors, instruction_end(&decoded->plain));
}

static void add_branch(struct translator *translator, const struct decoded *decoded,
                       const uint8_t *original)
{
    struct text *bytes = translator->bytes;
    uint8_t opcode = original[decoded->plain.opcode_offset];
    if (opcode < 0xe0) {
        ADD_BYTES(bytes, 0x70 | ((opcode & 0x0f) ^ 1), 0);
    } else { /* loop and jrcxz have no opposite */
        text_add_bytes(bytes, original, decoded->plain.length - 1);
        ADD_BYTES(bytes, HOP_SIZE);
        add_place(translator->output, (struct place){.original = instruction_end(&decoded->plain),
                                                     .kind = PLACE_BEFORE});
        ADD_BYTES(bytes, 0xeb, 0);
    }
    size_t over = bytes->length;
    add_exit_to(translator->output, decoded->plain.target, decoded->exit);
    bytes->bytes[over - 1] = (char)(bytes->length - over);
}

static void add_return(struct translator *translator, const struct decoded *decoded)
{
    add_slot_access(translator->bytes, 0, 0x8f, 0, PTAP_THREAD_NEXT); /* pop */
    if (decoded->full.raw.imm[0].size) {
        add_place(translator->output,
                  (struct place){.kind = PLACE_MIDWAY, .base = PLACE_FROM_NEXT});
        ADD_BYTES(translator->bytes, 0x48, 0x8d, 0xa4, 0x24); /* lea COUNT(%rsp), %rsp */
        add_32(translator->bytes, decoded->full.raw.imm[0].value.u);
    }
}

static void add_instruction(struct translator *translator, const struct decoded *decoded)
{
    const struct instruction *plain = &decoded->plain;
    const uint8_t *original =
        translator->source->bytes + (plain->address - translator->source->address);
    struct block_output *output = translator->output;
    if (plain->flow == FLOW_JUMP) {
        add_exit_to(output, plain->target, decoded->exit);
        return;
    }
    if (is_system_call(decoded)) {
        VECTOR_PUSH(&output->successors, instruction_end(plain));
        add_direct_exit(output, (struct place){.original = plain->address, .kind = PLACE_MIDWAY},
                        decoded->exit);
        return;
    }
    add_place_within(translator, decoded, 0);
    switch (plain->flow) {
    case FLOW_BRANCH:
        add_branch(translator, decoded, original);
        break;
    case FLOW_CALL:
        add_return_address(translator, decoded);
        add_exit_to(output, plain->target, decoded->exit);
        break;
    case FLOW_INDIRECT_JUMP:
    case FLOW_INDIRECT_CALL:
        add_target_load(translator, decoded, original);
        if (plain->flow == FLOW_INDIRECT_CALL) {
            add_place_within(translator, decoded, 0);
            add_return_address(translator, decoded);
        }
        add_computed_exit(output, decoded->exit);
        break;
    case FLOW_RETURN:
        add_return(translator, decoded);
        add_computed_exit(output, decoded->exit);
        break;
    default:
        add_ordinary(translator, decoded, original);
    }
}

static bool leaves_block(const struct decoded *decoded)
{
    return decoded->exit && decoded->plain.flow != FLOW_BRANCH;
}

/* Returns the address after the last. */
static uint64_t take_instructions(struct translator *translator)
{
    const struct block_source *source = translator->source;
    uint64_t address = source->address;
    while (take_instruction(translator, address)) {
        const struct decoded *last = &translator->decoded[translator->count - 1];
        address = instruction_end(&last->plain);
        if (leaves_block(last) || last->plain.flow == FLOW_HALT || address >= source->stop ||
            translator->count == MOST_INSTRUCTIONS)
            break;
    }
    return address;
}

static void add_code(struct translator *translator, uint64_t end, uint32_t last_exit)
{
    for (size_t index = 0; index < translator->count; index++) {
        const struct decoded *decoded = &translator->decoded[index];
        /* The first instruction's probes have run by the time a thread gets here. */
        translator->fresh = index > 0 && !translator->source->steps;
        if (index > 0 && translator->source->steps)
            add_hook_call(translator->output,
                          (struct place){.original = decoded->plain.address, .kind = PLACE_BEFORE},
                          decoded->step);
        add_instruction(translator, decoded);
    }
    if (last_exit)
        add_exit_to(translator->output, end, last_exit);
}

uint32_t block_add(struct block_output *output, const struct block_source *source, bool *moved)
{
    struct translator *translator = memory_allocate(sizeof *translator);
    struct ptap_block header = source->header;
    translator->output = output;
    translator->bytes = &output->bytes;
    translator->source = source;
    uint64_t end = take_instructions(translator);
    uint32_t last_exit = 0;
    *moved = translator->count > 0;
    if (*moved && !leaves_block(&translator->decoded[translator->count - 1]))
        last_exit =
            add_record(output, &(struct ptap_placement){.address = end, .role = PTAP_ROLE_EXIT});
    if (source->action_count) {
        header.hooks =
            (void *)(output->cache + add_record(output, &(struct ptap_placement){
                                                            .address = source->address,
                                                            .bias = source->bias,
                                                            .action_count = source->action_count,
                                                            .role = PTAP_ROLE_BLOCK}));
        text_add_bytes(&output->bytes, source->actions,
                       source->action_count * sizeof *source->actions);
    }
    header.step = (void *)(output->cache + translator->decoded[0].step);
    header.checked_size = !source->actual ? 0 : *moved ? end - source->address : 1;
    uint32_t offset = here(output);
    size_t size = sizeof header + ((header.checked_size + WORD - 1) & -WORD);
    header.body = *moved ? output->cache + offset + size : header.native_body;
    text_add_bytes(&output->bytes, &header, sizeof header);
    text_add_bytes(&output->bytes, source->actual, header.checked_size);
    align(output);
    add_code(translator, end, last_exit);
    align(output);
    free(translator);
    return offset;
}
