/* Stubs for arm64. A window is one instruction, and has its own part of the stub, since an
   instruction reaches data only within 1 MB:

       the trampoline's address, callouts, literals
       the hooks
       the instruction, moved
       b back

   A moved call leaves the return address that it always had, so no stub is ever on the stack. */
#include "runner/patch/plan/stub.h"

#include "arch/aarch64/patch/operands.h"
#include "runner/patch/plan/callouts.h"

#include <string.h>

enum {
    BRANCH_REACH = 1 << 20, /* a jump that leads no farther also reaches from the stub */
    CALL_BIT = 1 << 21,     /* tells blr from br */
};

/* A jump out of a window's part. Where it leads is known once all the parts are there. */
struct way_out {
    uint64_t target;
    uint32_t offset, literal; /* see stub_link() */
    size_t origin;
    bool is_own; /* one of the function's own jumps, which bypass the hooks for arrivals */
};

struct moved {
    struct hook_groups hooks;
    uint32_t literal;
    uint32_t branch;      /* the offset of its copy, if that has yet to be aimed */
    uint32_t inner_label; /* where the unit's own jumps go, if not to the window; or 0 */
    uint32_t approach_label;
};

struct builder {
    struct plan *plan;
    const struct unit *unit;
    const struct choice *choices;
    struct callout_writer callouts;
    struct assembler code;
    uint32_t trampoline; /* the offset of the nearest copy of its address */
    struct moved *moved;
    VECTOR(struct way_out) ways_out;
    VECTOR(struct inlayer *) inlayers;
};

static const struct instruction *instruction_of(const struct builder *builder, size_t index)
{
    return &builder->unit->instructions.items[index];
}

static void stand_at(struct builder *builder, uint64_t original, enum origin_kind kind)
{
    builder->code.origin = (struct origin){.original = original, .kind = kind};
}

static void add_jump(struct builder *builder, uint64_t target, bool is_own)
{
    stand_at(builder, target, ORIGIN_BEFORE);
    size_t origin = builder->plan->origins.count;
    VECTOR_PUSH(&builder->ways_out, {target, emit(&builder->code, JUMP), 0, origin, is_own});
}

/* Between functions the calling convention leaves x16 to the linker, for a jump that does not
   reach. A return is the one indirect branch that needs no landing pad. */
static void add_transfer(struct builder *builder, const struct instruction *instruction)
{
    bool leaves = instruction->flow == FLOW_CALL || instruction->flags & INSTRUCTION_LEAVES;
    add_jump(builder, instruction->target, !leaves);
    if (!leaves || instruction->target - instruction->address + BRANCH_REACH <= 2 * BRANCH_REACH)
        return;
    emit(&builder->code, by_register(RETURN_TO_REGISTER, X16));
    VECTOR_LAST(&builder->ways_out).literal = here(&builder->code);
    plan_add_word(builder->plan, LINK_ABSOLUTE, instruction->target);
}

/* x16 is free at a call, as above. */
static void add_call_by_link(struct builder *builder, uint32_t literal)
{
    emit(&builder->code, copy_of(X16, X30));
    emit_towards(&builder->code, LOAD_LITERAL | X30, literal);
    builder->code.origin = (struct origin){.kind = ORIGIN_BEFORE, .base = ORIGIN_FROM_REGISTER};
    emit(&builder->code, by_register(JUMP_TO_REGISTER, X16));
}

static void add_instruction(struct builder *builder, size_t index)
{
    const struct instruction *instruction = instruction_of(builder, index);
    struct assembler *code = &builder->code;
    struct moved *moved = &builder->moved[index];
    uint32_t word = instruction->encoding.word;
    if (instruction->flow == FLOW_INDIRECT_CALL && a64_goal_register(word) == X30) {
        add_call_by_link(builder, moved->literal);
        return;
    }
    if (instruction_is_call(instruction))
        emit_towards(code, LOAD_LITERAL | X30, moved->literal);
    if (instruction->flow == FLOW_INDIRECT_CALL)
        emit(code, word & ~CALL_BIT);
    else if (instruction->flow == FLOW_CALL)
        add_transfer(builder, instruction);
    else if (instruction_is_direct_jump(instruction))
        moved->branch = emit(code, word);
    else
        operands_add_moved(code, instruction, moved->literal);
}

static void add_hooks(struct builder *builder, struct hook_group group)
{
    struct assembler *code = &builder->code;
    if (group.path) {
        struct inlay_request request = callouts_ask_inlay(builder->plan, group, code->origin);
        request.trampoline = builder->trampoline;
        VECTOR_PUSH(&builder->inlayers, inlay_add_front(builder->plan, &request));
        stand_at(builder, code->origin.original, ORIGIN_MIDWAY);
    } else if (group.callout) {
        hook_call_add(code, builder->trampoline, group.callout);
    }
}

/* `follows_landing`: a thread that was put back here would run the landing pad's hooks again. */
static void add_hooked(struct builder *builder, size_t index, bool follows_landing)
{
    const struct instruction *instruction = instruction_of(builder, index);
    struct assembler *code = &builder->code;
    struct moved *moved = &builder->moved[index];
    stand_at(builder, instruction->address, follows_landing ? ORIGIN_MIDWAY : ORIGIN_BEFORE);
    code->origin.label = true;
    add_hooks(builder, moved->hooks.arrivals);
    if (follows_landing || moved->hooks.arrivals.callout)
        moved->inner_label = here(code);
    add_hooks(builder, moved->hooks.others);
    if (!code->origin.label && instruction->flags & INSTRUCTION_NO_STEP)
        code->origin.kind = ORIGIN_NO_STEP;
    code->origin.body = true;
    add_instruction(builder, index);
}

/* An *approach* is the hook on the way into a system call. To skip the call, the trampoline returns
   to the end of a second call of itself, which nothing else leads to. */
static void add_approach(struct builder *builder, size_t previous)
{
    uint64_t call = instruction_end(instruction_of(builder, previous));
    builder->moved[previous].approach_label = here(&builder->code);
    for (uint64_t next = call; next <= call + PTAP_CALL_SIZE; next += PTAP_CALL_SIZE) {
        stand_at(builder, next, ORIGIN_MIDWAY);
        hook_call_add(&builder->code, builder->trampoline,
                      builder->moved[previous].hooks.approach.callout);
        stand_at(builder, next, ORIGIN_BEFORE);
        VECTOR_PUSH(&builder->plan->links,
                    {next, emit(&builder->code, JUMP), .kind = LINK_RELATIVE, .is_exit = true});
    }
}

static void add_data(struct builder *builder, size_t first, size_t hooked, size_t last)
{
    uint64_t value;
    emit_alignment(&builder->code);
    builder->trampoline = here(&builder->code);
    plan_add_word(builder->plan, LINK_TRAMPOLINE, 0);
    for (size_t index = first; index <= last; index++) {
        if (index <= hooked)
            builder->moved[index].hooks = callouts_add(&builder->callouts, index);
        builder->moved[index].literal = here(&builder->code);
        if (operands_literal(instruction_of(builder, index), &value))
            plan_add_word(builder->plan, LINK_ABSOLUTE, value);
    }
}

static void add_window(struct builder *builder, size_t index, uint32_t stub_offset)
{
    VECTOR_PUSH(&builder->plan->windows, {.start = instruction_of(builder, index)->address,
                                          .route = builder->choices[index].route,
                                          .size = A64_SIZE,
                                          .stub_offset = stub_offset,
                                          .kind = builder->choices[index].kind});
}

/* The landing pads from `first` on have run by the time a thread takes the jump at `jumping`. Their
   hooks must see the return address as it was, so it is stripped of what they have signed it with.
 */
static void undo_landings(struct builder *builder, size_t first, size_t jumping)
{
    const uint32_t authenticates = 0x80; /* turns paciasp into autiasp, and likewise for key B */
    for (size_t index = jumping; index-- > first;) {
        uint32_t word = instruction_of(builder, index)->encoding.word;
        stand_at(builder, instruction_of(builder, index + 1)->address, ORIGIN_MIDWAY);
        if (a64_signs_link(word))
            emit(&builder->code, word | authenticates);
    }
}

static void add_ways_on(struct builder *builder, size_t first, size_t last)
{
    const struct instruction *final = instruction_of(builder, last);
    if (builder->moved[last].hooks.approach.callout)
        add_approach(builder, last);
    else if (!instruction_ends_flow(final) && !instruction_is_call(final))
        add_jump(builder, instruction_end(final), false);
    for (size_t index = first; index <= last; index++)
        if (builder->moved[index].branch) {
            aim(&builder->code, builder->moved[index].branch, here(&builder->code));
            add_transfer(builder, instruction_of(builder, index));
        }
}

/* A part has any landing pads from `first` on, the instruction with the jump, and those that are
   bound to it. The last are copied but not overwritten. Returns the index after the jump's. */
static size_t add_part(struct builder *builder, size_t first)
{
    const struct unit *unit = builder->unit;
    size_t jumping = first;
    while (builder->choices[jumping].route.landing)
        jumping++;
    uint64_t address = instruction_of(builder, jumping)->address;
    size_t last = jumping + operands_count_bound(unit->bytes + (address - unit->start),
                                                 address < unit->end ? unit->end - address : 0);
    add_data(builder, first, jumping, last);
    uint32_t start = here(&builder->code);
    undo_landings(builder, first, jumping);
    for (size_t index = first; index <= jumping; index++) {
        add_window(builder, index, index == jumping ? start : here(&builder->code));
        add_hooked(builder, index, index > first);
    }
    for (size_t index = jumping + 1; index <= last; index++) {
        stand_at(builder, instruction_of(builder, index)->address, ORIGIN_MIDWAY);
        add_instruction(builder, index);
    }
    add_ways_on(builder, jumping, last);
    VECTOR_EACH (inlayer, &builder->inlayers)
        inlay_add_back(*inlayer);
    builder->inlayers.count = 0;
    return jumping + 1;
}

/* A jump goes by way of the program's code unless it must bypass a hook, so Go can still preempt a
   loop whose every instruction has one. */
static void link_way_out(struct builder *builder, const struct way_out *way)
{
    size_t previous = unit_find(builder->unit, way->target - A64_SIZE);
    size_t index = way->is_own ? unit_find(builder->unit, way->target) : UNIT_NOWHERE;
    uint32_t label = previous != UNIT_NOWHERE ? builder->moved[previous].approach_label : 0;
    if (!label && index != UNIT_NOWHERE)
        label = builder->moved[index].inner_label;
    if (label) {
        aim(&builder->code, way->offset, label);
        builder->plan->origins.items[way->origin].kind = ORIGIN_MIDWAY;
    } else {
        VECTOR_PUSH(&builder->plan->links,
                    {way->target, way->offset, way->literal, LINK_RELATIVE, .is_exit = true});
    }
}

void stub_build(struct plan *plan, const struct unit *unit, const struct choice *choices,
                const struct plan_request *request)
{
    bool *targeted = unit_jump_targets(unit);
    struct builder builder = {
        .plan = plan,
        .unit = unit,
        .choices = choices,
        .callouts = {plan, unit, request, targeted, .skip_distance = HOOK_CALL_SIZE + JUMP_SIZE},
        .code = assembler_for_stub(plan, (struct origin){0}),
        .moved = memory_allocate(unit->instructions.count * sizeof *builder.moved)};
    for (size_t index = 0; index < unit->instructions.count;)
        index = choices[index].covered ? add_part(&builder, index) : index + 1;
    VECTOR_EACH (way, &builder.ways_out)
        link_way_out(&builder, way);
    VECTOR_RELEASE(&builder.ways_out);
    VECTOR_RELEASE(&builder.inlayers);
    free(builder.moved);
    free(targeted);
}

/* No jump leads back from afar without a register, so stub_link() refuses such a plan. */
void stub_make_far(struct plan *plan)
{
    plan->is_far = true;
}

/* A relative link is a jump. If its `from` is not 0, the whole address is there, and the next
   instruction goes to x16. */
static bool link_jump(const struct link *link, uint64_t stub, uint64_t goal, uint8_t *bytes)
{
    uint32_t word = JUMP;
    bool reaches = a64_retarget(&word, stub + link->offset, goal);
    if (!reaches && link->from) {
        word = LOAD_LITERAL | X16;
        reaches = a64_retarget(&word, link->offset, link->from);
    }
    memcpy(bytes + link->offset, &word, sizeof word);
    return reaches;
}

/* No exit leads into the midst of a window, so `way_to` has nothing to change. */
bool stub_link(const struct plan *plan, const struct stub_linking *linking, uint8_t *bytes)
{
    bool reaches = !plan->is_far;
    memcpy(bytes, plan->stub.bytes, plan->stub.length);
    VECTOR_EACH (link, &plan->links) {
        uint64_t value =
            link->kind == LINK_TRAMPOLINE ? linking->trampoline : link->value + linking->bias;
        if (link->kind == LINK_RELATIVE)
            reaches &= link_jump(link, linking->stub, value, bytes);
        else
            memcpy(bytes + link->offset, &value, sizeof value);
    }
    return reaches;
}
