/* Inlays for x86-64. The front of one is

       lea -144(%rsp), %rsp         the words that a call of the trampoline would use:
       mov %rax, 8(%rsp)                sp-136   rax
       lahf; seto %al                   sp-144   the flags
       mov %eax, (%rsp)
       (to the last three lines if ptap is dead, the run is over or the thread is to pass)
       mov REGISTER, %gs:...        for each that the path changes
       (the path)
       mov %gs:..., REGISTER
       mov (%rsp), %eax; add $127, %al; sahf
       mov 8(%rsp), %rax
       lea 144(%rsp), %rsp

   As in the trampoline, the slot is not touched before the gate has been seen open. No instruction
   destroys what an earlier one has saved, so a stopped thread can be finished from any of them. */
#include "runner/patch/plan/inlayer.h"

#include "arch/x86_64/patch/assembly.h"
#include "arch/x86_64/patch/operands.h"
#include "runner/patch/plan/fast_path.h"

#include <linux/futex.h>
#include <string.h>

enum {
    WORD = 8,
    BELOW = PTAP_RED_ZONE + INLAY_WORDS * WORD,
    GS_PREFIX = 0x65,
    REX = 0x40,
    REX_WIDE = 0x48,
    STORE = 0x89,
    LOAD = 0x8b,
    LOAD_ADDRESS = 0x8d,
    COMPARE = 0x3b,
    IF_BELOW = 2,
    IF_ZERO = 4,
    IF_NOT_ZERO = 5,
    ALWAYS = 0x10,
};

/* Where jumps lead: a node, or one of these. */
enum {
    LABEL_DONE = PATH_MOST_NODES,
    LABEL_PASS,
    LABEL_OLD_FRAME,
    LABEL_COMPLETE,
    LABEL_COUNT
};

struct label_use {
    uint32_t field;
    uint16_t label;
};

struct inlayer {
    struct plan *plan;
    struct inlay_request request;
    const struct fast_path *path;
    struct inlay_place place; /* of the next instruction */
    uint16_t saved;           /* throughout the path */
    size_t written;           /* of the path's nodes, in their order */
    uint32_t labels[LABEL_COUNT];
    VECTOR(struct label_use) uses;
};

/* What an instruction's ModRM byte names: the register `base` itself, or memory. */
struct operand {
    uint8_t base, index, scale;
    bool is_register;
    int32_t displacement;
};

static struct operand in_slot(int32_t displacement)
{
    return (struct operand){NO_REGISTER, NO_REGISTER, .displacement = displacement};
}

static struct operand from(unsigned base, int32_t displacement)
{
    return (struct operand){base, NO_REGISTER, .displacement = displacement};
}

static struct operand itself(unsigned number)
{
    return (struct operand){number, NO_REGISTER, .is_register = true};
}

static uint32_t here(const struct inlayer *inlayer)
{
    return inlayer->plan->stub.length;
}

static struct inlay *inlay_of(const struct inlayer *inlayer)
{
    return &inlayer->plan->inlays.all.items[inlayer->place.inlay];
}

static void add_origin(struct inlayer *inlayer, uint8_t stack)
{
    VECTOR_PUSH(&inlayer->plan->origins,
                {inlayer->request.origin.original, here(inlayer), stack, .kind = ORIGIN_MIDWAY});
}

/* Notes the state at the instruction that comes next, and returns where that goes. */
static struct text *begin(struct inlayer *inlayer)
{
    inlayer->place.offset = here(inlayer);
    VECTOR_PUSH(&inlayer->plan->inlays.places, inlayer->place);
    if (here(inlayer) != inlay_of(inlayer)->start)
        add_origin(inlayer, inlayer->place.stack);
    return &inlayer->plan->stub;
}

#define ADD(inlayer, ...) ADD_BYTES(begin(inlayer), __VA_ARGS__)

static bool is_extended(unsigned number)
{
    return number != NO_REGISTER && number >= PTAP_R8;
}

/* Adds the node's instruction with another operand. One with no base lies in the thread's slot. */
static void add_with_operand(struct inlayer *inlayer, const struct path_node *node,
                             struct operand operand)
{
    enum {
        OTHER_OPERAND = 0x38,
        IS_REGISTER = 0xc0,
        NEAR = 0x40,
        FAR = 0x80,
        HAS_SIB = 4,
        NO_INDEX = 4,
        NO_BASE = 5,
    };
    struct text *stub = begin(inlayer);
    bool has_base = operand.base != NO_REGISTER;
    uint8_t rex = (node->rex & ~3) | is_extended(operand.index) << 1 | is_extended(operand.base);
    uint8_t other = node->bytes[node->operand_start] & OTHER_OPERAND;
    uint8_t base = has_base ? register_encoding(operand.base) & 7 : NO_BASE;
    if (!has_base)
        ADD_BYTES(stub, GS_PREFIX);
    text_add_bytes(stub, node->bytes, node->prefix_count - (node->rex != 0));
    if (rex)
        ADD_BYTES(stub, REX | rex);
    text_add_bytes(stub, node->bytes + node->prefix_count,
                   node->operand_start - node->prefix_count);
    if (operand.is_register) {
        ADD_BYTES(stub, IS_REGISTER | other | base);
    } else {
        bool is_near = has_base && operand.displacement == (int8_t)operand.displacement;
        uint8_t index =
            operand.index == NO_REGISTER
                ? NO_INDEX << 3
                : __builtin_ctz(operand.scale) << 6 | (register_encoding(operand.index) & 7) << 3;
        ADD_BYTES(stub, (is_near ? NEAR : has_base ? FAR : 0) | other | HAS_SIB, index | base);
        text_add_bytes(stub, &operand.displacement, is_near ? 1 : sizeof operand.displacement);
    }
    text_add_bytes(stub, node->bytes + node->operand_end, node->length - node->operand_end);
}

/* Adds an instruction on a register and the operand. `width` is REX or REX_WIDE. */
static void add_plain(struct inlayer *inlayer, uint8_t width, uint8_t opcode, unsigned number,
                      struct operand operand)
{
    uint8_t rex = width | is_extended(number) << 2;
    struct path_node node = {.bytes = {rex, opcode, (register_encoding(number) & 7) << 3},
                             .length = 3,
                             .prefix_count = 1,
                             .rex = rex,
                             .operand_start = 2,
                             .operand_end = 3};
    add_with_operand(inlayer, &node, operand);
}

static void add_wide(struct inlayer *inlayer, uint8_t opcode, unsigned number,
                     struct operand operand)
{
    add_plain(inlayer, REX_WIDE, opcode, number, operand);
}

static void add_constant(struct inlayer *inlayer, unsigned number, uint64_t value)
{
    ADD(inlayer, REX_WIDE | is_extended(number), 0xb8 | (register_encoding(number) & 7));
    text_add_bytes(&inlayer->plan->stub, &value, sizeof value);
}

static void add_jump(struct inlayer *inlayer, uint8_t condition, uint16_t label)
{
    if (condition == ALWAYS)
        ADD(inlayer, JUMP);
    else
        ADD(inlayer, 0x0f, 0x80 | condition);
    VECTOR_PUSH(&inlayer->uses, {here(inlayer), label});
    add_32(&inlayer->plan->stub, 0);
}

static void add_saves(struct inlayer *inlayer, uint16_t registers)
{
    registers &= ~inlayer->place.saved & ~(1U << PTAP_RAX | 1U << PTAP_SP);
    for (unsigned number = 0; number < PTAP_PC; number++)
        if (registers >> number & 1) {
            add_wide(inlayer, STORE, number, in_slot(WORD * number));
            inlayer->place.saved |= 1U << number;
        }
}

/* The fields that are not simply what a register still holds. */
#define MADE_FIELDS                                                                                \
    (1U << PTAP_RAX | 1U << PTAP_SP | 1U << PTAP_PC | 1U << FIELD_SITE | 1U << FIELD_BIAS)

static void add_made_fields(struct inlayer *inlayer, uint32_t fields, unsigned spare)
{
    const struct inlay_request *request = &inlayer->request;
    for (fields &= MADE_FIELDS; fields; fields &= fields - 1) {
        unsigned field = __builtin_ctz(fields);
        if (field == PTAP_RAX) {
            add_wide(inlayer, LOAD, spare, from(PTAP_SP, WORD));
        } else if (field == PTAP_SP || (field == PTAP_PC && request->is_return)) {
            add_wide(inlayer, field == PTAP_SP ? LOAD_ADDRESS : LOAD, spare, from(PTAP_SP, BELOW));
        } else if (field == FIELD_SITE) {
            add_constant(inlayer, spare, (uint64_t)request->site);
        } else {
            add_constant(inlayer, spare, 0);
            VECTOR_PUSH(&inlayer->plan->links, {.value = field == PTAP_PC ? request->address : 0,
                                                .offset = here(inlayer) - WORD,
                                                .kind = LINK_ABSOLUTE});
        }
        add_wide(inlayer, STORE, spare, in_slot(WORD * field));
    }
}

static bool loads_site(const struct path_node *node)
{
    return node->field == FIELD_SITE && node->destination != NO_REGISTER && node->is_wide;
}

/* Whether the node loads one of the program's registers that is still in its place. */
static bool loads_unchanged(const struct fast_path *path, const struct path_node *node)
{
    return node->field < PTAP_PC && node->destination != NO_REGISTER &&
           !((path->changed | MADE_FIELDS) >> node->field & 1);
}

static uint32_t fields_to_fill(const struct fast_path *path)
{
    uint32_t fields = 0;
    for (size_t at = 0; at < path->count; at++) {
        const struct path_node *node = &path->nodes[path->order[at]];
        if (node->kind == NODE_IN_SLOT && node->field != NO_FIELD && !loads_site(node) &&
            !loads_unchanged(path, node))
            fields |= 1U << node->field;
    }
    return fields;
}

/* movabs address, %eax */
static void add_far_load(struct inlayer *inlayer, uint64_t address)
{
    ADD(inlayer, 0xa1);
    text_add_bytes(&inlayer->plan->stub, &address, sizeof address);
}

static void add_test_of_frame(struct inlayer *inlayer)
{
    static const struct path_node move_if_below = {.bytes = {REX_WIDE, 0x0f, 0x40 | IF_BELOW, 0},
                                                   .length = 4,
                                                   .prefix_count = 1,
                                                   .rex = REX_WIDE,
                                                   .operand_start = 3,
                                                   .operand_end = 4};
    add_wide(inlayer, LOAD_ADDRESS, PTAP_RAX, from(PTAP_SP, BELOW));
    add_wide(inlayer, COMPARE, PTAP_RAX, in_slot(PTAP_THREAD_OLD_FRAMES));
    add_with_operand(inlayer, &move_if_below, in_slot(PTAP_THREAD_OLD_FRAMES_END));
    add_wide(inlayer, COMPARE, PTAP_RAX, in_slot(PTAP_THREAD_OLD_FRAMES_END));
    add_jump(inlayer, IF_BELOW, LABEL_OLD_FRAME);
}

static void add_opening(struct inlayer *inlayer)
{
    add_wide(inlayer, LOAD_ADDRESS, PTAP_SP, from(PTAP_SP, -BELOW));
    inlayer->place.stack = BELOW;
    add_wide(inlayer, STORE, PTAP_RAX, from(PTAP_SP, WORD));
    inlayer->place.words++;
    ADD(inlayer, 0x9f);             /* lahf */
    ADD(inlayer, 0x0f, 0x90, 0xc0); /* seto %al */
    ADD(inlayer, 0x89, 0x04, 0x24); /* mov %eax, (%rsp) */
    inlayer->place.words++;
    add_far_load(inlayer, inlayer->path->gate);
    ADD(inlayer, 0xa9); /* test $..., %eax */
    add_32(&inlayer->plan->stub, FUTEX_OWNER_DIED);
    add_jump(inlayer, IF_NOT_ZERO, LABEL_PASS);
    if (inlayer->request.minds_old_frames)
        add_test_of_frame(inlayer);
    if (!inlayer->request.site)
        return;
    add_wide(inlayer, LOAD, PTAP_RAX, in_slot(PTAP_THREAD_SELF));
    ADD(inlayer, REX_WIDE, 0x85, 0xc0); /* test %rax, %rax */
    add_jump(inlayer, IF_ZERO, LABEL_PASS);
    add_far_load(inlayer, inlayer->path->phase);
    ADD(inlayer, 0x83, 0xf8, PTAP_PHASE_RUNNING); /* cmp $..., %eax */
    add_jump(inlayer, IF_NOT_ZERO, LABEL_PASS);
    /* If the return address cannot be read, the fault is the program's own. */
    if (inlayer->request.is_return)
        add_wide(inlayer, LOAD, PTAP_RAX, from(PTAP_SP, BELOW));
    uint32_t fields = fields_to_fill(inlayer->path);
    add_saves(inlayer, inlayer->path->changed | fields);
    add_made_fields(inlayer, fields, PTAP_RAX);
    if (inlayer->path->needs_base)
        add_constant(inlayer, inlayer->path->spare, inlayer->path->module);
    inlayer->saved = inlayer->place.saved;
}

static void add_closing(struct inlayer *inlayer)
{
    ADD(inlayer, 0x8b, 0x04, 0x24); /* mov (%rsp), %eax */
    ADD(inlayer, 0x04, 127);        /* add $127, %al: the overflow flag */
    ADD(inlayer, 0x9e);             /* sahf */
    add_wide(inlayer, LOAD, PTAP_RAX, from(PTAP_SP, WORD));
    add_wide(inlayer, LOAD_ADDRESS, PTAP_SP, from(PTAP_SP, BELOW));
}

static void stand_for(struct inlayer *inlayer, const struct path_node *node)
{
    struct inlay_place *place = &inlayer->place;
    place->stage = INLAY_WITHIN;
    place->handler_pc = node->pc;
    place->handler_depth = node->depth;
    place->contexts = node->contexts;
    place->saved = inlayer->saved;
}

static void add_slot_access(struct inlayer *inlayer, const struct path_node *node)
{
    struct operand operand = {NO_REGISTER, node->index, node->scale, false, node->displacement};
    if (node->is_address) {
        add_wide(inlayer, LOAD, node->destination, in_slot(PTAP_THREAD_SELF));
        operand.base = node->destination;
    }
    if (loads_site(node))
        add_constant(inlayer, node->destination, (uint64_t)inlayer->request.site);
    else
        add_with_operand(inlayer, node,
                         loads_unchanged(inlayer->path, node) ? itself(node->field) : operand);
}

static void add_node(struct inlayer *inlayer, const struct path_node *node)
{
    const struct fast_path *path = inlayer->path;
    if (node->kind == NODE_COPIED)
        text_add_bytes(begin(inlayer), node->bytes, node->length);
    else if (node->kind == NODE_IN_SLOT)
        add_slot_access(inlayer, node);
    else if (node->kind == NODE_IN_MODULE && node->is_address)
        add_constant(inlayer, node->destination, path->module + node->displacement);
    else if (node->kind == NODE_IN_MODULE)
        add_with_operand(inlayer, node, from(path->spare, node->displacement));
    else if (node->kind == NODE_BRANCH)
        add_jump(inlayer, node->condition, node->target);
    else if (node->kind == NODE_RETURN)
        add_jump(inlayer, ALWAYS, LABEL_DONE);
}

static void add_nodes(struct inlayer *inlayer, bool stops_at_return)
{
    for (uint16_t index; (index = path_upcoming(inlayer->path, &inlayer->written)) != PATH_NONE;) {
        const struct path_node *node = &inlayer->path->nodes[index];
        inlayer->written++;
        inlayer->labels[index] = here(inlayer);
        if (stops_at_return && node->kind == NODE_RETURN)
            return;
        stand_for(inlayer, node);
        add_node(inlayer, node);
        if (node->next != PATH_NONE &&
            node->next != path_upcoming(inlayer->path, &inlayer->written)) {
            stand_for(inlayer, &inlayer->path->nodes[node->next]);
            add_jump(inlayer, ALWAYS, node->next);
        }
    }
}

struct inlayer *inlay_add_front(struct plan *plan, const struct inlay_request *request)
{
    struct inlayer *inlayer = memory_allocate(sizeof *inlayer);
    *inlayer =
        (struct inlayer){plan, *request, request->path, .place = {.inlay = plan->inlays.all.count}};
    VECTOR_PUSH(&plan->inlays.all,
                {request->site, request->address, here(inlayer), .is_return = request->is_return});
    VECTOR_PUSH(&plan->origins, request->origin);
    add_opening(inlayer);
    add_nodes(inlayer, true);
    inlayer->labels[LABEL_DONE] = here(inlayer);
    inlayer->place.stage = INLAY_AFTER;
    for (unsigned number = 0; number < PTAP_PC; number++)
        if ((inlayer->saved & request->path->changed) >> number & 1)
            add_wide(inlayer, LOAD, number, in_slot(WORD * number));
    inlayer->labels[LABEL_PASS] = here(inlayer);
    inlayer->place.saved = 0;
    add_closing(inlayer);
    inlay_of(inlayer)->end = here(inlayer);
    return inlayer;
}

/* Notes in the slot where the handler is to go on. The flags may still be the handler's. */
static void add_exit(struct inlayer *inlayer, const struct path_node *node)
{
    const struct fast_path *path = inlayer->path;
    stand_for(inlayer, node);
    add_saves(inlayer, path->exit_contexts | 1U << path->spare);
    add_constant(inlayer, path->spare, path->module + node->pc);
    add_wide(inlayer, STORE, path->spare, in_slot(PTAP_THREAD_STEP_NEXT));
    add_wide(inlayer, LOAD, path->spare, in_slot(PTAP_THREAD_SELF));
    for (unsigned number = 0; number < PTAP_PC; number++)
        if (node->contexts >> number & 1)
            add_wide(inlayer, LOAD, number, itself(path->spare));
    add_wide(inlayer, LOAD_ADDRESS, path->spare,
             from(path->spare, -(PTAP_THREAD_SIZE + WORD + node->depth)));
    add_wide(inlayer, STORE, path->spare, in_slot(PTAP_THREAD_STEP_SPILL));
    add_jump(inlayer, ALWAYS, LABEL_COMPLETE);
}

static void add_jump_to_end(struct inlayer *inlayer)
{
    add_origin(inlayer, 0);
    ADD_BYTES(&inlayer->plan->stub, JUMP);
    add_32(&inlayer->plan->stub, inlay_of(inlayer)->end - (here(inlayer) + 4));
}

/* What all exits have in common. It ends as a call of the trampoline does, which returns there. */
static void add_completion(struct inlayer *inlayer)
{
    struct text *stub = &inlayer->plan->stub;
    unsigned spare = inlayer->path->spare;
    uint32_t midway = here(inlayer);
    text_add_bytes(stub, &inlayer->path->midway, WORD);
    inlayer->labels[LABEL_COMPLETE] = here(inlayer);
    inlayer->place.stage = INLAY_EXITING;
    add_saves(inlayer, UINT16_MAX);
    add_made_fields(inlayer, MADE_FIELDS, spare);
    add_plain(inlayer, REX, LOAD, spare, from(PTAP_SP, 0));
    add_plain(inlayer, REX, STORE, spare, in_slot(PTAP_THREAD_FLAGS));
    ADD(inlayer, REX_WIDE | is_extended(spare) << 2, LOAD_ADDRESS,
        (register_encoding(spare) & 7) << 3 | 5, 0, 0, 0, 0); /* lea resume(%rip) */
    uint32_t after_lea = here(inlayer);
    add_wide(inlayer, STORE, spare, in_slot(PTAP_THREAD_RESUME));
    add_wide(inlayer, LOAD, spare, in_slot(PTAP_THREAD_SELF));
    add_wide(inlayer, LOAD_ADDRESS, PTAP_SP, from(spare, -PTAP_THREAD_SIZE));
    inlayer->place.stage = INLAY_COMPLETED;
    ADD(inlayer, 0xff, 0x15); /* call *midway(%rip) */
    add_32(stub, midway - (here(inlayer) + 4));
    inlay_of(inlayer)->resume = here(inlayer);
    put_32(stub->bytes + after_lea - 4, here(inlayer) - after_lea);
    add_origin(inlayer, PTAP_RED_ZONE);
    hook_call_add_end(stub, 0);
    add_origin(inlayer, PTAP_RED_ZONE);
    VECTOR_LAST(&inlayer->plan->origins).offset -= HOOK_CALL_SIZE - HOOK_CALL_LAST;
    add_jump_to_end(inlayer);
}

static void add_twin(struct inlayer *inlayer)
{
    struct origin origin = inlayer->request.origin;
    if (inlayer->request.minds_old_frames) {
        inlayer->labels[LABEL_OLD_FRAME] = here(inlayer);
        inlayer->place.stage = INLAY_BEFORE;
        inlayer->place.saved = 0;
        add_closing(inlayer);
    }
    origin.label = false;
    inlay_of(inlayer)->twin = here(inlayer);
    hook_call_add_origins(&inlayer->plan->origins, here(inlayer), origin);
    hook_call_add(&inlayer->plan->stub, here(inlayer), 0, inlayer->request.callout);
    add_jump_to_end(inlayer);
}

void inlay_add_back(struct inlayer *inlayer)
{
    const struct fast_path *path = inlayer->path;
    bool has_exits = false;
    add_nodes(inlayer, false);
    for (const uint16_t *index = path->order; index < path->order + path->count; index++)
        if (path->nodes[*index].kind == NODE_EXIT) {
            inlayer->labels[*index] = here(inlayer);
            add_exit(inlayer, &path->nodes[*index]);
            has_exits = true;
        }
    if (has_exits)
        add_completion(inlayer);
    add_twin(inlayer);
    if (!has_exits)
        inlay_of(inlayer)->resume = inlay_of(inlayer)->twin + HOOK_CALL_RETURN;
    VECTOR_EACH (use, &inlayer->uses)
        put_32(inlayer->plan->stub.bytes + use->field,
               inlayer->labels[use->label] - (use->field + 4));
    VECTOR_RELEASE(&inlayer->uses);
    free(inlayer);
}
