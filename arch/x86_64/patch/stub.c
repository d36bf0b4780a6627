/* Stubs for x86-64: the instructions of a unit's windows, moved, with calls of the trampoline
   between them. A moved call pushes the return address that it always had, so no stub is ever on
   the stack. A stub begins with its data: the trampoline's address, callouts, return addresses.
 */
#include "runner/patch/plan/stub.h"

#include "arch/x86_64/patch/assembly.h"
#include "runner/patch/plan/callouts.h"

#include <string.h>

#define ADD(builder, ...) ADD_BYTES(&(builder)->plan->stub, __VA_ARGS__)

enum {
    WORD = 8,
};

/* A jump to an instruction of the unit. */
struct inner_jump {
    uint32_t field;
    size_t target;
    uint64_t source; /* the address of the instruction that it stands for */
};

struct moved {
    struct hook_groups hooks;
    uint32_t approach_label;
    uint32_t return_address;
    uint32_t inner_label; /* where the unit's own jumps go */
};

struct builder {
    struct plan *plan;
    const struct unit *unit;
    const struct choice *choices;
    const struct plan_request *request;
    struct moved *moved;
    VECTOR(struct inlayer *) inlayers;
    VECTOR(struct inner_jump) inner_jumps;
    VECTOR(struct inner_jump) slow_exits; /* to instructions that invite signals */
    VECTOR(struct inner_jump) bypasses;   /* to one that is revisited, but has hooks for arrivals */
    VECTOR(struct inner_jump) approach_jumps; /* to the system call after `target` */
    bool fresh;                               /* nothing of the current instruction is out yet */
};

static uint32_t here(const struct builder *builder)
{
    return builder->plan->stub.length;
}

static void add_distance_to(struct builder *builder, uint32_t offset)
{
    add_32(&builder->plan->stub, offset - (here(builder) + 4));
}

static struct origin next_origin(struct builder *builder, uint64_t original, enum origin_kind kind)
{
    struct origin origin = {.original = original,
                            .offset = here(builder),
                            .kind = builder->fresh ? ORIGIN_BEFORE : kind,
                            .label = builder->fresh};
    builder->fresh = false;
    return origin;
}

static void add_origin(struct builder *builder, uint64_t original, enum origin_kind kind,
                       uint8_t stack)
{
    VECTOR_PUSH(&builder->plan->origins, next_origin(builder, original, kind));
    VECTOR_LAST(&builder->plan->origins).stack = stack;
}

static void add_data(struct builder *builder)
{
    const struct unit *unit = builder->unit;
    bool backward = false, *targeted = unit_jump_targets(unit);
    plan_add_word(builder->plan, LINK_TRAMPOLINE, 0);
    for (size_t index = 0; index < unit->instructions.count; index++) {
        const struct instruction *instruction = &unit->instructions.items[index];
        backward |= instruction->encoding.sets_direction;
        if (builder->choices[index].covered && instruction_is_call(instruction)) {
            builder->moved[index].return_address = here(builder);
            plan_add_word(builder->plan, LINK_ABSOLUTE, instruction_end(instruction));
        }
    }
    struct callout_writer writer = {
        builder->plan, unit, builder->request, targeted, HOOK_CALL_SIZE + JUMP_SIZE, backward};
    for (size_t index = 0; index < unit->instructions.count; index++)
        if (builder->choices[index].covered)
            builder->moved[index].hooks = callouts_add(&writer, index);
    free(targeted);
}

static void add_hook_call(struct builder *builder, uint64_t original, uint32_t callout)
{
    if (!callout)
        return;
    hook_call_add_origins(&builder->plan->origins, here(builder),
                          next_origin(builder, original, ORIGIN_MIDWAY));
    hook_call_add(&builder->plan->stub, here(builder), 0, callout);
}

static void add_hooks(struct builder *builder, uint64_t original, struct hook_group group)
{
    if (!group.path) {
        add_hook_call(builder, original, group.callout);
        return;
    }
    struct inlay_request request =
        callouts_ask_inlay(builder->plan, group, next_origin(builder, original, ORIGIN_MIDWAY));
    VECTOR_PUSH(&builder->inlayers, inlay_add_front(builder->plan, &request));
}

enum reference {
    REFERENCE_OPERAND,
    REFERENCE_EXIT,
    REFERENCE_JUMP, /* within the function, and so within the stub if its target is moved too */
};

static enum reference reference_of(const struct instruction *instruction)
{
    return !instruction_is_direct_jump(instruction)  ? REFERENCE_OPERAND
           : instruction->flags & INSTRUCTION_LEAVES ? REFERENCE_EXIT
                                                     : REFERENCE_JUMP;
}

static void link_past_approach(struct builder *builder, uint32_t field, uint64_t target,
                               enum reference reference)
{
    size_t index = reference != REFERENCE_OPERAND ? unit_find(builder->unit, target) : UNIT_NOWHERE;
    const struct choice *choice =
        index == UNIT_NOWHERE ? &(struct choice){0} : &builder->choices[index];
    struct inner_jump jump = {field, index, VECTOR_LAST(&builder->plan->origins).original};
    bool is_inner = reference == REFERENCE_JUMP && choice->covered;
    if (is_inner && !choice->is_revisited)
        VECTOR_PUSH(&builder->inner_jumps, jump);
    else if (is_inner && builder->moved[index].hooks.arrivals.callout)
        VECTOR_PUSH(&builder->bypasses, jump);
    else if (choice->invites_signals)
        VECTOR_PUSH(&builder->slow_exits, jump);
    else
        VECTOR_PUSH(&builder->plan->links,
                    {target, field, here(builder), LINK_RELATIVE, reference != REFERENCE_OPERAND});
}

static void link_field(struct builder *builder, uint32_t field, uint64_t target,
                       enum reference reference)
{
    size_t below = COUNT_BELOW(&builder->unit->instructions, address, target);
    if (reference != REFERENCE_OPERAND && below &&
        builder->moved[below - 1].hooks.approach.callout &&
        instruction_end(&builder->unit->instructions.items[below - 1]) == target)
        VECTOR_PUSH(&builder->approach_jumps, {.field = field, .target = below - 1});
    else
        link_past_approach(builder, field, target, reference);
}

static void add_target(struct builder *builder, uint64_t target, enum reference reference)
{
    add_32(&builder->plan->stub, 0);
    link_field(builder, here(builder) - 4, target, reference);
}

static void add_copy(struct builder *builder, const struct instruction *instruction,
                     const uint8_t *bytes)
{
    uint32_t start = here(builder);
    text_add_bytes(&builder->plan->stub, bytes, instruction->length);
    if (instruction->encoding.relative_field)
        link_field(builder, start + instruction->encoding.relative_field, instruction->target,
                   reference_of(instruction));
}

static void add_short_transfer(struct builder *builder, const struct instruction *instruction,
                               const uint8_t *bytes)
{
    uint8_t opcode = bytes[instruction->encoding.opcode_offset];
    if (opcode == HOP) {
        ADD(builder, JUMP);
    } else if ((opcode & 0xf0) == 0x70) {
        ADD(builder, 0x0f, 0x80 | (opcode & 0x0f));
    } else { /* loop and jrcxz have no long form */
        text_add_bytes(&builder->plan->stub, bytes, instruction->length - 1);
        ADD(builder, HOP_SIZE);
        add_origin(builder, instruction_end(instruction), ORIGIN_MIDWAY, 0);
        ADD(builder, HOP, JUMP_SIZE);
        add_origin(builder, instruction->target, ORIGIN_MIDWAY, 0);
        ADD(builder, JUMP);
    }
    add_target(builder, instruction->target, reference_of(instruction));
}

/* The same operand under a jump, after the return address has been pushed. */
static void add_indirect_jump(struct builder *builder, const struct instruction *instruction,
                              const uint8_t *bytes)
{
    enum {
        OPERATION = 0x38,
        IS_JUMP = 0x20,
        HAS_INDEX = 4,
        LONG_DISPLACEMENT = 0x80
    };
    size_t at = instruction->encoding.opcode_offset;
    uint8_t copy[16], operand = (bytes[at] & ~OPERATION) | IS_JUMP;
    bool extended = at >= 2 && (bytes[at - 2] & 0xf1) == 0x41;
    memcpy(copy, bytes, instruction->length);
    copy[at] = operand;
    if (operand >= 0xc0 || (operand & 7) != HAS_INDEX || (bytes[at + 1] & 7) != 4 || extended) {
        add_copy(builder, instruction, copy);
        return;
    }
    int32_t displacement = 0;
    if (operand >> 6 == 1)
        displacement = bytes[at + 2];
    else if (operand >> 6 == 2)
        memcpy(&displacement, bytes + at + 2, sizeof displacement);
    copy[at] = LONG_DISPLACEMENT | IS_JUMP | HAS_INDEX;
    text_add_bytes(&builder->plan->stub, copy, at + 2);
    add_32(&builder->plan->stub, displacement + WORD);
}

static void add_instruction(struct builder *builder, size_t index)
{
    const struct instruction *instruction = &builder->unit->instructions.items[index];
    const uint8_t *bytes = builder->unit->bytes + (instruction->address - builder->unit->start);
    struct moved *moved = &builder->moved[index];
    builder->fresh = true;
    add_hooks(builder, instruction->address, moved->hooks.arrivals);
    moved->inner_label = here(builder);
    add_hooks(builder, instruction->address, moved->hooks.others);
    add_origin(builder, instruction->address,
               instruction->flags & INSTRUCTION_NO_STEP ? ORIGIN_NO_STEP : ORIGIN_MIDWAY, 0);
    VECTOR_LAST(&builder->plan->origins).body = true;
    if (instruction_is_call(instruction)) {
        ADD(builder, 0xff, 0x35); /* push return_address(%rip) */
        add_distance_to(builder, moved->return_address);
        add_origin(builder, instruction->address, ORIGIN_MIDWAY, WORD);
    }
    if (instruction->flow == FLOW_CALL) {
        ADD(builder, JUMP);
        add_target(builder, instruction->target, REFERENCE_EXIT);
    } else if (instruction->flow == FLOW_INDIRECT_CALL) {
        add_indirect_jump(builder, instruction, bytes);
    } else if (instruction_is_direct_jump(instruction) && !instruction->encoding.relative_field) {
        add_short_transfer(builder, instruction, bytes);
    } else {
        add_copy(builder, instruction, bytes);
    }
}

/* An *approach* is the hook on the way into a system call. To skip the call, the trampoline returns
   to the end of a second call of itself, which nothing else leads to. */
static void add_approach(struct builder *builder, size_t previous)
{
    uint64_t call = instruction_end(&builder->unit->instructions.items[previous]);
    builder->moved[previous].approach_label = here(builder);
    for (uint64_t next = call; next <= call + PTAP_CALL_SIZE; next += PTAP_CALL_SIZE) {
        add_hook_call(builder, next, builder->moved[previous].hooks.approach.callout);
        add_origin(builder, next, ORIGIN_BEFORE, 0);
        ADD(builder, JUMP, 0, 0, 0, 0);
        link_past_approach(builder, here(builder) - 4, next, REFERENCE_EXIT);
    }
}

/* Returns the index after the window. */
static size_t add_window(struct builder *builder, size_t first)
{
    const struct instruction *instructions = builder->unit->instructions.items, *last = NULL;
    const struct choice *choices = builder->choices;
    struct window window = {.start = instructions[first].address,
                            .route = choices[first].route,
                            .stub_offset = here(builder),
                            .kind = choices[first].kind};
    size_t index = first;
    do {
        window.size += instructions[index].length;
        if (choices[index].dead)
            continue;
        add_instruction(builder, index);
        last = &instructions[index];
    } while (choices[++index].covered && !choices[index].opens);
    if (last && builder->moved[last - instructions].hooks.approach.callout) {
        add_approach(builder, last - instructions);
    } else if (last && !instruction_ends_flow(last) && !instruction_is_call(last)) {
        add_origin(builder, instruction_end(last), ORIGIN_BEFORE, 0);
        ADD(builder, JUMP);
        add_target(builder, instruction_end(last), REFERENCE_EXIT);
    }
    for (unsigned byte = 0; window.kind != WINDOW_TRAP && byte < JUMP_SIZE - 1; byte++) {
        size_t inside = unit_find(builder->unit, window_jump(&window) + 1 + byte);
        window.guards |= (inside != UNIT_NOWHERE && !choices[inside].dead) << byte;
    }
    VECTOR_PUSH(&builder->plan->windows, window);
    return index;
}

/* On Zen 3, none of 4,000 interrupts came at the target of a direct jump, and a fifth at this
 * one's. */
static void add_slow_exit(struct builder *builder, size_t index)
{
    uint64_t target = builder->unit->instructions.items[index].address;
    add_origin(builder, target, ORIGIN_BEFORE, 0);
    ADD(builder, 0x0f, 0xae, 0xe8); /* lfence */
    far_jump_add(builder->plan, target);
}

static void aim(struct builder *builder, const struct inner_jump *jump, uint32_t offset)
{
    put_32(builder->plan->stub.bytes + jump->field, offset - (jump->field + 4));
}

/* By way of its window, each turn of the loop would count as an arrival. So it goes that way only
   once ptap has died. Until then the trampoline returns to the end of a second call. */
static void add_bypass(struct builder *builder, const struct inner_jump *jump)
{
    struct text *stub = &builder->plan->stub;
    while (here(builder) % WORD)
        ADD(builder, TRAP);
    uint32_t callout = here(builder);
    struct ptap_callout record = {.role = PTAP_ROLE_SKIP};
    text_add_bytes(stub, &record, sizeof record);
    uint32_t first = here(builder);
    aim(builder, jump, first);
    add_hook_call(builder, jump->source, callout);
    add_slow_exit(builder, jump->target);
    record.detail = here(builder) - first;
    memcpy(stub->bytes + callout, &record, sizeof record);
    add_hook_call(builder, jump->source, callout);
    add_origin(builder, jump->source, ORIGIN_MIDWAY, 0);
    ADD(builder, JUMP);
    add_distance_to(builder, builder->moved[jump->target].inner_label);
}

void stub_build(struct plan *plan, const struct unit *unit, const struct choice *choices,
                const struct plan_request *request)
{
    struct builder builder = {.plan = plan, .unit = unit, .choices = choices, .request = request};
    builder.moved = memory_allocate(unit->instructions.count * sizeof *builder.moved);
    add_data(&builder);
    for (size_t index = 0; index < unit->instructions.count;)
        index = choices[index].opens ? add_window(&builder, index) : index + 1;
    VECTOR_EACH (jump, &builder.inner_jumps)
        aim(&builder, jump, builder.moved[jump->target].inner_label);
    VECTOR_EACH (jump, &builder.approach_jumps)
        aim(&builder, jump, builder.moved[jump->target].approach_label);
    VECTOR_EACH (jump, &builder.slow_exits) {
        aim(&builder, jump, here(&builder));
        add_slow_exit(&builder, jump->target);
    }
    VECTOR_EACH (jump, &builder.bypasses)
        add_bypass(&builder, jump);
    VECTOR_EACH (inlayer, &builder.inlayers)
        inlay_add_back(*inlayer);
    VECTOR_RELEASE(&builder.inlayers);
    VECTOR_RELEASE(&builder.approach_jumps);
    VECTOR_RELEASE(&builder.bypasses);
    VECTOR_RELEASE(&builder.slow_exits);
    VECTOR_RELEASE(&builder.inner_jumps);
    free(builder.moved);
}

bool stub_link(const struct plan *plan, const struct stub_linking *linking, uint8_t *bytes)
{
    memcpy(bytes, plan->stub.bytes, plan->stub.length);
    VECTOR_EACH (link, &plan->links) {
        uint64_t value =
            link->kind == LINK_TRAMPOLINE ? linking->trampoline : link->value + linking->bias;
        if (link->is_exit && linking->way_to)
            value = linking->way_to(linking->data, value);
        int64_t distance = (int64_t)(value - (linking->stub + link->from));
        if (link->kind != LINK_RELATIVE)
            memcpy(bytes + link->offset, &value, sizeof value);
        else if (distance == (int32_t)distance)
            put_32(bytes + link->offset, distance);
        else
            return false;
    }
    return true;
}
