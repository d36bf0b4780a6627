/* Translating a block. A block is its records and then its code. */
#include "runner/codecache/block.h"

#include "runner/codecache/links.h"
#include "runner/codecache/move.h"
#include "runner/codecache/text.h"

#include <string.h>

enum {
    MOST_INSTRUCTIONS = 48,
};

struct translator {
    struct mover mover;
    const struct block_source *source;
    struct movable instructions[MOST_INSTRUCTIONS];
    uint32_t steps[MOST_INSTRUCTIONS]; /* the offsets of their records */
    size_t count;
    size_t bound_until; /* the instructions before this one must follow each other at once */
    /* For a tallied block. An instruction's `exit` is its place among these, counting from 1. */
    struct link_source exits[MOST_INSTRUCTIONS + 1];
    size_t exit_count;
    struct text texts;
};

/* An instruction with hooks is not, since they may switch its probes on or off. */
static bool is_tallied(const struct translator *translator, size_t index)
{
    return translator->source->tallies && (index || !translator->source->action_count);
}

/* Returns NULL in a tallied block, which keeps its texts together and elsewhere. */
static const char *add_text(struct translator *translator, const struct movable *movable)
{
    struct block_output *output = translator->mover.output;
    const char *added = (const char *)(output->base + move_offset(output));
    char text[256];
    instruction_text(movable->bytes, movable->plain.length, movable->plain.address, text,
                     sizeof text);
    if (is_tallied(translator, translator->count) && movable_can_move(movable)) {
        text_add_bytes(&translator->texts, text, strlen(text) + 1);
        return NULL;
    }
    text_add_bytes(&output->bytes, text, strlen(text) + 1);
    move_align(output);
    return added;
}

/* The exit comes after all the instructions that have been taken. */
static uint32_t add_exit(struct translator *translator, struct ptap_callout *record)
{
    struct block_output *output = translator->mover.output;
    if (!translator->source->tallies)
        return move_add_record(output, record);
    /* Any loop has an exit that looks, and so ends soon after the supervisor. Generated code may
       rely on the address of a fault, and so looks at each. */
    translator->exits[translator->exit_count] = (struct link_source){
        .exit = {output->stretch, record->source, record->address, output->exit_count++,
                 record->role == PTAP_ROLE_SYSTEM_CALL ? PTAP_EXIT_SYSTEM_CALL : PTAP_EXIT_ONWARD,
                 record->detail},
        .looks_at_gate = record->address <= record->source || !translator->source->is_trusted};
    return ++translator->exit_count;
}

static uint32_t add_exit_after(struct translator *translator, const struct movable *movable)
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
    if (movable->is_system_call) {
        record.role = PTAP_ROLE_SYSTEM_CALL;
        record.address = instruction_end(plain);
    } else if (instruction_is_direct_jump(plain) || plain->flow == FLOW_CALL) {
        record.address = plain->target;
    }
    return add_exit(translator, &record);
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
    /* Instructions that are bound together start a block, which then has room for them all. */
    if (is_valid && movable->bound && translator->count >= translator->bound_until) {
        if (translator->count)
            return false;
        translator->bound_until = 1 + movable->bound;
    }
    if (is_valid && source->disassembles)
        step.text = add_text(translator, movable);
    step.detail = is_valid ? movable->plain.length : 0;
    if (source->steps || !translator->count)
        translator->steps[translator->count] = move_add_record(output, &step);
    if (!is_valid || !movable_can_move(movable))
        return false;
    if (is_tallied(translator, translator->count))
        output->stretch.starts |= 1ULL << at;
    output->stretch.end = at + movable->plain.length;
    if ((movable->plain.flow != FLOW_NEXT && movable->plain.flow != FLOW_HALT) ||
        movable->is_system_call)
        movable->exit = add_exit_after(translator, movable);
    move_add_data(output, movable);
    translator->count++;
    return true;
}

static void add_instruction(struct mover *mover, const struct movable *movable)
{
    if (movable->is_system_call) {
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
        if (leaves_block(last) || last->plain.flow == FLOW_HALT ||
            translator->count == MOST_INSTRUCTIONS ||
            (translator->count >= translator->bound_until &&
             (address >= source->stop || (source->is_writable && last->writes_memory))))
            break;
    }
    return address;
}

static void add_step(struct translator *translator, size_t index, struct origin origin)
{
    move_add_hook_call(translator->mover.output, origin, translator->steps[index]);
}

/* The steps of instructions that are bound to the first come late: once `count` instructions have
   run, and have led to `next`. */
static void add_late_steps(struct translator *translator, size_t count, uint64_t next)
{
    for (size_t index = 1; translator->source->steps && index < count; index++)
        add_step(translator, index, (struct origin){.original = next, .kind = ORIGIN_MIDWAY});
}

static void add_code(struct translator *translator, uint64_t end, uint32_t last_exit)
{
    struct mover *mover = &translator->mover;
    size_t branch_ends[MOST_INSTRUCTIONS] = {0};
    size_t bound =
        translator->bound_until < translator->count ? translator->bound_until : translator->count;
    for (size_t index = 0; index < translator->count; index++) {
        const struct movable *movable = &translator->instructions[index];
        /* The first instruction's probes have run by the time a thread gets here. */
        mover->fresh = index > 0 && !translator->source->steps;
        if (index > 0 && index >= bound && translator->source->steps)
            add_step(translator, index,
                     (struct origin){.original = movable->plain.address, .kind = ORIGIN_BEFORE});
        if (index < bound)
            branch_ends[index] = move_add_open_branch(mover->output, movable);
        if (!branch_ends[index])
            add_instruction(mover, movable);
        if (index + 1 == bound)
            add_late_steps(translator, bound, instruction_end(&movable->plain));
    }
    if (last_exit)
        move_add_exit_to(mover, end, last_exit);
    for (size_t index = 0; index < bound; index++) {
        const struct movable *branch = &translator->instructions[index];
        if (!branch_ends[index])
            continue;
        move_land_branch(mover->output, branch_ends[index]);
        add_late_steps(translator, index + 1, branch->plain.target);
        move_add_exit_to(mover, branch->plain.target, branch->exit);
    }
}

static void add_tallied_exit(const struct mover *mover, uint32_t exit)
{
    const struct translator *translator = (const struct translator *)mover;
    link_add_exit(mover->output, &translator->exits[exit - 1]);
}

/* No probe has fired for a tallied instruction, so a thread can be put back before it at any time.
 */
static void note_uncounted(const struct translator *translator, size_t index, size_t first_origin)
{
    const struct origins *origins = translator->mover.output->origins;
    const struct instruction *plain = &translator->instructions[index].plain;
    for (size_t at = first_origin; at < origins->count; at++) {
        struct origin *origin = &origins->items[at];
        if (origin->spans)
            continue;
        bool is_fixed = origin->base == ORIGIN_FIXED;
        origin->uncounted =
            (is_fixed ? origin->original : instruction_end(plain)) - translator->source->address;
        if (is_fixed && is_tallied(translator, index))
            origin->kind = ORIGIN_BEFORE;
    }
}

/* The exits of branches come last, so that a branch that is not taken costs nothing. */
static void add_tallied_code(struct translator *translator, uint64_t end, uint32_t last_exit)
{
    struct mover *mover = &translator->mover;
    size_t branch_ends[MOST_INSTRUCTIONS] = {0};
    for (size_t index = 0; index < translator->count; index++) {
        size_t first_origin = mover->output->origins->count;
        branch_ends[index] = move_add_open_branch(mover->output, &translator->instructions[index]);
        if (!branch_ends[index])
            add_instruction(mover, &translator->instructions[index]);
        note_uncounted(translator, index, first_origin);
    }
    if (last_exit)
        move_add_exit_to(mover, end, last_exit);
    for (size_t index = 0; index < translator->count; index++) {
        const struct movable *branch = &translator->instructions[index];
        if (!branch_ends[index])
            continue;
        move_land_branch(mover->output, branch_ends[index]);
        move_add_exit_to(mover, branch->plain.target, branch->exit);
    }
}

static void add_exit_record(struct block_output *output, struct link_source *link)
{
    link->offset = move_offset(output);
    link->exit.stretch.texts = output->stretch.texts;
    text_add_bytes(&output->bytes, &link->exit, sizeof link->exit);
}

/* Adds the records of the exits, and the entry if the block can have one. Returns that, or 0. */
static uint64_t begin_tallied_code(struct translator *translator, size_t checked_size)
{
    const struct block_source *source = translator->source;
    struct block_output *output = translator->mover.output;
    struct link_source changed = {.exit = {.target = source->address, .kind = PTAP_EXIT_CHANGED}};
    size_t compared = source->is_trusted ? 0 : checked_size;
    if (translator->texts.length)
        output->stretch.texts = output->keep(output->data, &translator->texts);
    for (size_t index = 0; index < translator->exit_count; index++)
        add_exit_record(output, &translator->exits[index]);
    if (!is_tallied(translator, 0))
        return 0;
    if (compared)
        add_exit_record(output, &changed);
    uint64_t entry = output->base + move_offset(output);
    link_add_entry(output, &changed, source->actual, compared);
    return entry;
}

static const struct ptap_callout *add_hooks(struct block_output *output,
                                            const struct block_source *source)
{
    uint32_t offset =
        move_add_record(output, &(struct ptap_callout){.address = source->address,
                                                       .bias = source->bias,
                                                       .action_count = source->action_count,
                                                       .role = PTAP_ROLE_BLOCK});
    text_add_bytes(&output->bytes, source->actions, source->action_count * sizeof *source->actions);
    return (void *)(output->base + offset);
}

uint32_t block_add(struct block_output *output, const struct block_source *source, bool *moved)
{
    /* It is large, and needs clearing only in part. */
    static struct translator translator;
    struct ptap_block header = source->header;
    translator.mover =
        (struct mover){output, .add_exit = source->tallies ? add_tallied_exit : NULL};
    translator.source = source;
    translator.count = translator.exit_count = translator.bound_until = 0;
    output->stretch = (struct ptap_stretch){.address = source->address};
    uint64_t end = take_instructions(&translator);
    uint32_t last_exit = 0;
    *moved = translator.count > 0;
    if (*moved && !leaves_block(&translator.instructions[translator.count - 1]))
        last_exit =
            add_exit(&translator, &(struct ptap_callout){.address = end, .role = PTAP_ROLE_EXIT});
    header.hooks = source->action_count ? add_hooks(output, source) : NULL;
    header.step = (void *)(output->base + translator.steps[0]);
    header.checked_size = !source->actual ? 0 : *moved ? end - source->address : 1;
    uint32_t offset = move_offset(output);
    size_t header_at = output->bytes.length;
    text_add_bytes(&output->bytes, &header, sizeof header);
    text_add_bytes(&output->bytes, source->actual, header.checked_size);
    move_align(output);
    if (source->tallies && *moved)
        header.entry = begin_tallied_code(&translator, header.checked_size);
    if (*moved && !header.entry)
        move_add_threshold(output, source->address);
    output->entry = header.entry;
    header.body = *moved ? output->base + move_offset(output) : header.native_body;
    memcpy(output->bytes.bytes + header_at, &header, sizeof header);
    (source->tallies ? add_tallied_code : add_code)(&translator, end, last_exit);
    move_align(output);
    text_release(&translator.texts);
    return offset;
}
