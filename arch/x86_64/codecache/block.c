/* Blocks for x86-64. A block is its records and then its code. */
#include "arch/x86_64/codecache/move.h"
#include "runner/codecache/text.h"

#include <string.h>

enum {
    WORD = 8,
    MOST_INSTRUCTIONS = 48,
    SYSCALL_SIZE = 2,
};

struct translator {
    struct mover mover;
    const struct block_source *source;
    struct movable instructions[MOST_INSTRUCTIONS];
    uint32_t steps[MOST_INSTRUCTIONS]; /* the offsets of their records */
    size_t count;
};

static void add_hook_call(struct block_output *output, struct origin origin, uint32_t record)
{
    uint32_t start = move_offset(output);
    hook_call_add(&output->bytes, start, 0, record);
    hook_call_add_origins(output->origins, start, origin);
}

/* Should the supervisor have died, the trampoline does nothing, and `next` leads to the program. */
static void add_way_out(struct block_output *output, struct origin origin, uint32_t record)
{
    add_hook_call(output, origin, record);
    origin.kind = ORIGIN_MIDWAY;
    move_add_origin(output, origin);
    move_add_jump(&output->bytes, PTAP_THREAD_NEXT);
}

static uint32_t add_record(struct block_output *output, struct ptap_callout *record)
{
    uint32_t offset = move_offset(output);
    record->unconventional = true;
    text_add_bytes(&output->bytes, record, sizeof *record);
    return offset;
}

static void align(struct block_output *output)
{
    while (move_offset(output) % WORD)
        ADD_BYTES(&output->bytes, 0xcc);
}

struct code_cache_prologue block_add_prologue(struct block_output *output, uint64_t trampoline)
{
    struct text *bytes = &output->bytes;
    struct code_cache_prologue prologue;
    struct origin origin = {.base = ORIGIN_FROM_AFTER_CALL, .kind = ORIGIN_BEFORE};
    text_add_bytes(bytes, &trampoline, sizeof trampoline);
    uint32_t record = add_record(output, &(struct ptap_callout){.role = PTAP_ROLE_ENTRANCE});
    prologue.system_call = output->base + move_offset(output);
    move_add_origin(output, (struct origin){.original = -SYSCALL_SIZE,
                                            .base = ORIGIN_FROM_AFTER_CALL,
                                            .kind = ORIGIN_NO_STEP});
    ADD_BYTES(bytes, 0x0f, 0x05);
    prologue.entrance = output->base + move_offset(output);
    move_add_origin(output, origin);
    move_add_store(bytes, MOVE_RAX, PTAP_THREAD_SPILL);
    origin.spilled = PTAP_RAX + 1;
    move_add_origin(output, origin);
    move_add_load(bytes, MOVE_RAX, PTAP_THREAD_AFTER_CALL);
    move_add_origin(output, origin);
    move_add_store(bytes, MOVE_RAX, PTAP_THREAD_NEXT);
    move_add_origin(output, origin);
    move_add_load(bytes, MOVE_RAX, PTAP_THREAD_SPILL);
    prologue.way_on = output->base + move_offset(output) + HOOK_CALL_RETURN;
    add_way_out(output, (struct origin){.kind = ORIGIN_BEFORE, .base = ORIGIN_FROM_NEXT}, record);
    align(output);
    return prologue;
}

bool block_is_entrance(const uint8_t *bytes)
{
    struct text entrance = {0};
    move_add_store(&entrance, MOVE_RAX, PTAP_THREAD_SPILL);
    move_add_load(&entrance, MOVE_RAX, PTAP_THREAD_AFTER_CALL);
    bool is_same = memcmp(bytes, entrance.bytes, BLOCK_ENTRANCE_SIZE) == 0;
    text_release(&entrance);
    return is_same;
}

static uint32_t add_text(struct block_output *output, const uint8_t *bytes,
                         const struct instruction *instruction)
{
    char text[256];
    uint32_t offset = move_offset(output);
    instruction_text(bytes, instruction->length, instruction->address, text, sizeof text);
    text_add_bytes(&output->bytes, text, strlen(text) + 1);
    align(output);
    return offset;
}

static bool is_system_call(const struct movable *movable)
{
    return movable->full.mnemonic == ZYDIS_MNEMONIC_SYSCALL;
}

static uint32_t add_exit_record(struct block_output *output, const struct movable *movable)
{
    static const uint8_t arrivals[] = {
        [FLOW_BRANCH] = PTAP_ARRIVAL_BRANCH,      [FLOW_JUMP] = PTAP_ARRIVAL_JUMP,
        [FLOW_CALL] = PTAP_ARRIVAL_CALL,          [FLOW_INDIRECT_JUMP] = PTAP_ARRIVAL_INDIRECT_JUMP,
        [FLOW_INDIRECT_CALL] = PTAP_ARRIVAL_CALL, [FLOW_RETURN] = PTAP_ARRIVAL_RETURN,
        [FLOW_HALT] = PTAP_ARRIVAL_NONE,
    };
    const struct instruction *plain = &movable->plain;
    struct ptap_callout record = {
        .source = plain->address, .role = PTAP_ROLE_EXIT, .detail = arrivals[plain->flow]};
    if (is_system_call(movable)) {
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
    struct block_output *output = translator->mover.output;
    struct movable *movable = &translator->instructions[translator->count];
    size_t at = address - source->address;
    struct ptap_callout step = {.address = address, .role = PTAP_ROLE_STEP};
    bool is_valid = movable_decode(movable, source->bytes + at, source->size - at, address);
    if (is_valid && source->disassembles)
        step.text =
            (const char *)(output->base + add_text(output, source->bytes + at, &movable->plain));
    step.detail = is_valid ? movable->plain.length : 0;
    if (source->steps || !translator->count)
        translator->steps[translator->count] = add_record(output, &step);
    if (!is_valid || !movable_can_move(movable))
        return false;
    if ((movable->plain.flow != FLOW_NEXT && movable->plain.flow != FLOW_HALT) ||
        is_system_call(movable))
        movable->exit = add_exit_record(output, movable);
    move_add_data(output, movable);
    translator->count++;
    return true;
}

static void add_instruction(struct mover *mover, const struct movable *movable)
{
    if (is_system_call(movable)) {
        VECTOR_PUSH(&mover->output->successors, instruction_end(&movable->plain));
        move_add_exit(mover,
                      (struct origin){.original = movable->plain.address, .kind = ORIGIN_MIDWAY},
                      movable->exit);
    } else {
        move_add_instruction(mover, movable);
    }
}

static bool leaves_block(const struct movable *movable)
{
    return movable->exit && movable->plain.flow != FLOW_BRANCH;
}

/* Returns the address after the last. */
static uint64_t take_instructions(struct translator *translator)
{
    const struct block_source *source = translator->source;
    uint64_t address = source->address;
    while (take_instruction(translator, address)) {
        const struct movable *last = &translator->instructions[translator->count - 1];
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
        const struct movable *movable = &translator->instructions[index];
        /* The first instruction's probes have run by the time a thread gets here. */
        translator->mover.fresh = index > 0 && !translator->source->steps;
        if (index > 0 && translator->source->steps)
            add_hook_call(
                translator->mover.output,
                (struct origin){.original = movable->plain.address, .kind = ORIGIN_BEFORE},
                translator->steps[index]);
        add_instruction(&translator->mover, movable);
    }
    if (last_exit)
        move_add_exit_to(&translator->mover, end, last_exit);
}

uint32_t block_add(struct block_output *output, const struct block_source *source, bool *moved)
{
    struct translator *translator = memory_allocate(sizeof *translator);
    struct ptap_block header = source->header;
    translator->mover =
        (struct mover){output, PTAP_THREAD_NEXT, PTAP_THREAD_SPILL, false, add_way_out};
    translator->source = source;
    uint64_t end = take_instructions(translator);
    uint32_t last_exit = 0;
    *moved = translator->count > 0;
    if (*moved && !leaves_block(&translator->instructions[translator->count - 1]))
        last_exit =
            add_record(output, &(struct ptap_callout){.address = end, .role = PTAP_ROLE_EXIT});
    if (source->action_count) {
        header.hooks =
            (void *)(output->base +
                     add_record(output, &(struct ptap_callout){.address = source->address,
                                                               .bias = source->bias,
                                                               .action_count = source->action_count,
                                                               .role = PTAP_ROLE_BLOCK}));
        text_add_bytes(&output->bytes, source->actions,
                       source->action_count * sizeof *source->actions);
    }
    header.step = (void *)(output->base + translator->steps[0]);
    header.checked_size = !source->actual ? 0 : *moved ? end - source->address : 1;
    uint32_t offset = move_offset(output);
    size_t size = sizeof header + ((header.checked_size + WORD - 1) & -WORD);
    header.body = *moved ? output->base + offset + size : header.native_body;
    text_add_bytes(&output->bytes, &header, sizeof header);
    text_add_bytes(&output->bytes, source->actual, header.checked_size);
    align(output);
    add_code(translator, end, last_exit);
    align(output);
    free(translator);
    return offset;
}
