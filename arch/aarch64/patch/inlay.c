/* Inlays for arm64. The front of one is

       stp ..., [sp, #-FRAME]!      the registers that the path changes or reads as fields, and its
       mrs x28, nzcv                own, in the order of their numbers and below the red zone
       (the context into x27; to the twin if ptap is dead, the run is over, the thread is to pass,
        or its key is not the first that a search would try)
       (the path)
       msr nzcv, x28
       ldp ..., [sp], #FRAME

   As in the trampoline, the slot is not touched before the gate has been seen open. No instruction
   destroys what an earlier one has saved, so a stopped thread can be finished from any of them. */
#include "runner/patch/plan/inlayer.h"

#include "arch/aarch64/patch/assembly.h"
#include "runner/patch/plan/fast_path.h"

enum {
    X29 = 29,
    ADDRESS_BITS = 48, /* above them, a return address may be signed */
    IF_EQUAL = 0,
    IF_NOT_EQUAL,
    IF_NOT_BELOW,
    IF_BELOW,
    CARRY = 2, /* among the flags */
};

#define CALL 0x94000000U
#define BRANCH 0x54000000U
#define COMPARE 0xeb00001fU
#define COMPARE_CONSTANT 0xf100001fU
#define LOAD_ACQUIRE_32 0x88dffc00U
#define READ_FLAGS 0xd53b4200U
#define WRITE_FLAGS 0xd51b4200U

#define IN_THREAD(field) (PTAP_THREAD_##field + PTAP_THREAD_SIZE)

/* Where branches lead: a node, or one of these. */
enum {
    LABEL_DONE = PATH_MOST_NODES,
    LABEL_TWIN,
    LABEL_COMPLETE,
    LABEL_RESUME,
    LABEL_COUNT
};

struct label_use {
    uint32_t at;
    uint16_t label;
};

struct literal_use {
    uint64_t value;
    uint32_t at;
    bool is_in_binary;
};

struct inlayer {
    struct plan *plan;
    struct inlay_request request;
    const struct fast_path *path;
    struct assembler code;
    struct inlay_place place; /* of the next instruction */
    uint8_t frame;
    uint8_t kept[X30 + 1], kept_count;
    size_t written; /* of the path's nodes, in their order */
    uint32_t labels[LABEL_COUNT];
    VECTOR(struct label_use) uses;
    VECTOR(struct literal_use) literals;
};

static struct inlay *inlay_of(const struct inlayer *inlayer)
{
    return &inlayer->plan->inlays.all.items[inlayer->place.inlay];
}

/* Adds an instruction, and notes the state at it. A stopped thread is taken out by that alone. */
static uint32_t add(struct inlayer *inlayer, uint32_t word)
{
    inlayer->place.offset = emit(&inlayer->code, word);
    VECTOR_PUSH(&inlayer->plan->inlays.places, inlayer->place);
    inlayer->code.origin.kind = ORIGIN_MIDWAY;
    return inlayer->place.offset;
}

static void add_towards(struct inlayer *inlayer, uint32_t word, uint16_t label)
{
    VECTOR_PUSH(&inlayer->uses, {add(inlayer, word), label});
}

static void add_constant(struct inlayer *inlayer, unsigned to, uint64_t value)
{
    VECTOR_PUSH(&inlayer->literals, {value, add(inlayer, LOAD_LITERAL | to), false});
}

static void place_label(struct inlayer *inlayer, uint16_t label)
{
    inlayer->labels[label] = here(&inlayer->code);
}

/* ccmp: the flags of the comparison if the condition holds, and otherwise `flags`. */
static uint32_t comparison_if(unsigned condition, unsigned left, unsigned right, unsigned flags)
{
    return on_registers(0xfa400000 | condition << 12, flags, left, right);
}

/* Stores or loads the kept registers other than the first two. */
static void add_other_kept(struct inlayer *inlayer, uint32_t pair, uint32_t single)
{
    const uint8_t *kept = inlayer->kept;
    for (unsigned at = 2; at < inlayer->kept_count; at += 2)
        add(inlayer, at + 1 < inlayer->kept_count
                         ? on_pair(pair, kept[at], kept[at + 1], SP, at * WORD)
                         : at_offset(single, kept[at], SP, at * WORD));
}

static void add_saves(struct inlayer *inlayer)
{
    add(inlayer, on_pair(PUSH_PAIR, inlayer->kept[0], inlayer->kept[1], SP, -inlayer->frame));
    inlayer->place.stack = inlayer->frame;
    add_other_kept(inlayer, STORE_PAIR, STORE);
    inlayer->place.words = INLAY_KEEPS_REGISTERS;
    add(inlayer, READ_FLAGS | INLAY_FLAGS);
    inlayer->place.words = INLAY_KEEPS_FLAGS;
}

static void add_restores(struct inlayer *inlayer, enum inlay_stage stage)
{
    inlayer->place.stage = stage;
    add(inlayer, WRITE_FLAGS | INLAY_FLAGS);
    inlayer->place.words = INLAY_KEEPS_REGISTERS;
    add_other_kept(inlayer, LOAD_PAIR, LOAD);
    add(inlayer, on_pair(POP_PAIR, inlayer->kept[0], inlayer->kept[1], SP, inlayer->frame));
    inlayer->place.words = INLAY_KEEPS_FLAGS; /* as in whatever is added next */
}

/* See machine/abi/contexts.h. The host begins with the gate. */
static void add_thread_search(struct inlayer *inlayer, unsigned thread, unsigned key,
                              unsigned other)
{
    add_constant(inlayer, thread, inlayer->path->gate - PTAP_HOST_GATE);
    add(inlayer, at_offset(LOAD_32, other, thread, PTAP_HOST_GATE));
    add_towards(inlayer, on_bit(IF_BIT_SET, other, PTAP_GATE_CLOSED_BIT), LABEL_TWIN);
    add_constant(inlayer, other, inlayer->path->phase);
    add(inlayer, on_constant(LOAD_ACQUIRE_32, other, other, 0));
    add(inlayer, on_constant(COMPARE_CONSTANT, 0, other, PTAP_PHASE_RUNNING));
    add(inlayer, on_pair(LOAD_PAIR, other, thread, thread, PTAP_HOST_SPACE_KEY));
    add(inlayer, at_offset(LOAD, other, other, 0));
    add(inlayer, READ_THREAD_POINTER | key);
    add(inlayer, on_registers(EXCLUSIVE_OR, key, key, other));
    add(inlayer, bits_of(other, key, PTAP_KEY_SHIFT, PTAP_KEY_BITS));
    add(inlayer, with_right_shifted(on_registers(ADD, thread, thread, other),
                                    __builtin_ctz(PTAP_KEY_ENTRY_SIZE)));
    add(inlayer, on_pair(LOAD_PAIR, other, thread, thread, 0));
    add(inlayer, comparison_if(IF_EQUAL, other, key, 0));
    add_towards(inlayer, BRANCH | IF_NOT_EQUAL, LABEL_TWIN);
}

static void add_test_of_frame(struct inlayer *inlayer, unsigned thread, unsigned sp, unsigned bound)
{
    add(inlayer, on_constant(ADD_CONSTANT, sp, SP, inlayer->frame));
    add(inlayer, at_offset(LOAD, bound, thread, IN_THREAD(OLD_FRAMES)));
    add(inlayer, on_registers(COMPARE, 0, sp, bound));
    add(inlayer, at_offset(LOAD, bound, thread, IN_THREAD(OLD_FRAMES_END)));
    add(inlayer, comparison_if(IF_NOT_BELOW, sp, bound, CARRY));
    add_towards(inlayer, BRANCH | IF_BELOW, LABEL_TWIN);
}

static void add_opening(struct inlayer *inlayer)
{
    unsigned first = inlayer->kept[0], second = inlayer->kept[1];
    add_saves(inlayer);
    add_thread_search(inlayer, INLAY_CONTEXT, first, second);
    if (inlayer->request.minds_old_frames)
        add_test_of_frame(inlayer, INLAY_CONTEXT, first, second);
    if (!inlayer->request.site)
        return;
    add(inlayer, at_offset(LOAD, INLAY_CONTEXT, INLAY_CONTEXT, IN_THREAD(SELF)));
    add_towards(inlayer, IF_ZERO | INLAY_CONTEXT, LABEL_TWIN);
    if (inlayer->path->locals_depth)
        add(inlayer, on_constant(SUBTRACT_CONSTANT, INLAY_LOCALS, INLAY_CONTEXT,
                                 PTAP_THREAD_SIZE + inlayer->path->locals_depth));
}

/* For a field that no register holds. `link` has the program's x30. */
static void add_made_field(struct inlayer *inlayer, unsigned field, unsigned to, unsigned link)
{
    const struct inlay_request *request = &inlayer->request;
    if (field == PTAP_SP)
        add(inlayer, on_constant(ADD_CONSTANT, to, SP, inlayer->frame));
    else if (field == PTAP_PC && request->is_return)
        add(inlayer, bits_of(to, link, 0, ADDRESS_BITS));
    else if (field == FIELD_SITE)
        add_constant(inlayer, to, (uint64_t)request->site);
    else
        VECTOR_PUSH(&inlayer->literals, {field == PTAP_PC ? request->address : 0,
                                         add(inlayer, LOAD_LITERAL | to), true});
}

/* The same load, from among the kept registers. Those of a pair are neighbours there too. */
static void add_kept_load(struct inlayer *inlayer, const struct path_node *node)
{
    uint32_t offset =
        inlay_kept_offset(inlayer->path->kept, node->constant / WORD) + node->constant % WORD;
    bool is_pair = !a64_field(node->word, 28, 1);
    unsigned scale = is_pair ? 2 + (node->word >> 31) : node->word >> 30;
    uint32_t rest = node->word & ~(is_pair ? 0x7fU << 15 : 0xfffU << 10);
    add(inlayer, rest | SP << 5 | offset >> scale << (is_pair ? 15 : 10));
}

static void add_node(struct inlayer *inlayer, const struct path_node *node)
{
    unsigned to = a64_field(node->word, 0, 5);
    if (node->kind == NODE_COPIED)
        add(inlayer, node->word);
    else if (node->kind == NODE_FIELD && node->fields)
        add_kept_load(inlayer, node);
    else if (node->kind == NODE_FIELD)
        add_made_field(inlayer, node->constant / WORD, to, X30);
    else if (node->kind == NODE_IN_MODULE)
        add_constant(inlayer, to, inlayer->path->module + node->constant);
    else if (node->kind == NODE_BRANCH)
        add_towards(inlayer, node->word, node->target);
    else if (node->kind == NODE_RETURN)
        add_towards(inlayer, JUMP, LABEL_DONE);
}

static void stand_for(struct inlayer *inlayer, const struct path_node *node)
{
    inlayer->place.stage = INLAY_WITHIN;
    inlayer->place.handler_pc = node->pc;
    inlayer->place.handler_depth = node->depth;
    inlayer->place.contexts = node->contexts;
}

static void add_nodes(struct inlayer *inlayer, bool stops_at_return)
{
    const struct fast_path *path = inlayer->path;
    for (uint16_t index; (index = path_upcoming(path, &inlayer->written)) != PATH_NONE;) {
        const struct path_node *node = &path->nodes[index];
        inlayer->written++;
        place_label(inlayer, index);
        if (stops_at_return && node->kind == NODE_RETURN)
            return;
        stand_for(inlayer, node);
        add_node(inlayer, node);
        if (node->next != PATH_NONE && node->next != path_upcoming(path, &inlayer->written)) {
            stand_for(inlayer, &path->nodes[node->next]);
            add_towards(inlayer, JUMP, node->next);
        }
    }
}

struct inlayer *inlay_add_front(struct plan *plan, const struct inlay_request *request)
{
    struct inlayer *inlayer = memory_allocate(sizeof *inlayer);
    *inlayer =
        (struct inlayer){plan, *request, request->path, assembler_for_stub(plan, request->origin),
                         .place = {.inlay = plan->inlays.all.count, .saved = request->path->kept}};
    for (unsigned number = 0; number <= X30; number++)
        if (request->path->kept >> number & 1)
            inlayer->kept[inlayer->kept_count++] = number;
    inlayer->frame = PTAP_RED_ZONE + (inlayer->kept_count + 1) / 2 * 2 * WORD;
    VECTOR_PUSH(&plan->inlays.all, {request->site, request->address, here(&inlayer->code),
                                    .is_return = request->is_return});
    add_opening(inlayer);
    add_nodes(inlayer, true);
    place_label(inlayer, LABEL_DONE);
    add_restores(inlayer, INLAY_AFTER);
    inlay_of(inlayer)->end = here(&inlayer->code);
    return inlayer;
}

/* It frees x29 and x30 for the completion. The flags may still be the handler's. */
static void add_exit(struct inlayer *inlayer, const struct path_node *node)
{
    struct inlay_exit exit = {inlayer->path->module + node->pc, node->depth, node->contexts};
    stand_for(inlayer, node);
    add(inlayer, on_pair(STORE_PAIR, X29, X30, INLAY_CONTEXT, X29 * WORD));
    add_towards(inlayer, CALL, LABEL_COMPLETE);
    text_add_bytes(&inlayer->plan->stub, &exit, sizeof exit);
}

/* What all exits have in common, with the struct inlay_exit at x30. */
static void add_completion(struct inlayer *inlayer)
{
    inlayer->place.stage = INLAY_EXITING;
    for (unsigned number = 0; number < INLAY_FLAGS; number += 2)
        add(inlayer, on_pair(STORE_PAIR, number, number + 1, INLAY_CONTEXT, number * WORD));
    for (unsigned at = 0; at < inlayer->kept_count; at++) {
        add(inlayer, at_offset(LOAD, X29, SP, at * WORD));
        add(inlayer, at_offset(STORE, X29, INLAY_CONTEXT, inlayer->kept[at] * WORD));
    }
    for (unsigned field = PTAP_SP; field < FIELD_COUNT; field++) {
        if (field == PTAP_CALL_KEPT_ARGUMENT)
            continue;
        if (field == PTAP_PC && inlayer->request.is_return)
            add(inlayer, at_offset(LOAD, X29, INLAY_CONTEXT, X30 * WORD));
        add_made_field(inlayer, field, X29, X29);
        add(inlayer, at_offset(STORE, X29, INLAY_CONTEXT, field * WORD));
    }
    add(inlayer, on_constant(SUBTRACT_CONSTANT, X29, INLAY_CONTEXT, PTAP_THREAD_SIZE));
    add(inlayer, at_offset(STORE_32, INLAY_FLAGS, X29, IN_THREAD(FLAGS)));
    add(inlayer, copy_of(INLAY_LOCALS, X30));
}

static void add_if_has(struct inlayer *inlayer, unsigned bit, uint32_t word)
{
    uint32_t test = add(inlayer, on_bit(IF_BIT_CLEAR, INLAY_FLAGS, bit));
    add(inlayer, word);
    aim(&inlayer->code, test, here(&inlayer->code));
}

/* Gives the handler the frame that it would have by now, and goes on in it. The struct inlay_exit
   is at INLAY_LOCALS, and the thread at x29. */
static void add_way_into_handler(struct inlayer *inlayer)
{
    const unsigned exit = INLAY_LOCALS, spare = INLAY_FLAGS;
    inlayer->place.stage = INLAY_COMPLETED;
    add_towards(inlayer, ADDRESS | spare, LABEL_RESUME);
    add(inlayer, at_offset(STORE, spare, X29, IN_THREAD(RESUME)));
    add(inlayer, at_offset(LOAD_32, spare, exit, offsetof(struct inlay_exit, depth)));
    add(inlayer, on_registers(SUBTRACT, X29, X29, spare));
    add(inlayer, on_constant(ADD_CONSTANT, SP, X29, 0));
    add_constant(inlayer, X30, inlayer->path->midway);
    add(inlayer, at_offset(LOAD_32, spare, exit, offsetof(struct inlay_exit, contexts)));
    add_if_has(inlayer, __builtin_ctz(PATH_HAS_RECORD), at_offset(STORE, X30, SP, WORD));
    for (unsigned number = 0; number < INLAY_LOCALS; number++)
        if (inlayer->path->exit_contexts >> number & 1)
            add_if_has(inlayer, number, copy_of(number, INLAY_CONTEXT));
    add(inlayer, at_offset(LOAD, spare, exit, offsetof(struct inlay_exit, goal)));
    add(inlayer, by_register(JUMP_TO_REGISTER, spare));
}

static void add_twin(struct inlayer *inlayer)
{
    struct assembler *code = &inlayer->code;
    place_label(inlayer, LABEL_TWIN);
    add_restores(inlayer, INLAY_BEFORE);
    code->origin = inlayer->request.origin;
    code->origin.label = false;
    inlay_of(inlayer)->twin = here(code);
    inlay_of(inlayer)->resume = inlayer->labels[LABEL_RESUME] = here(code) + HOOK_CALL_RETURN;
    hook_call_add(code, inlayer->request.trampoline, inlayer->request.callout);
    emit_towards(code, JUMP, inlay_of(inlayer)->end);
}

static void add_literals(struct inlayer *inlayer)
{
    emit_alignment(&inlayer->code);
    VECTOR_EACH (literal, &inlayer->literals) {
        aim(&inlayer->code, literal->at, here(&inlayer->code));
        if (literal->is_in_binary)
            plan_add_word(inlayer->plan, LINK_ABSOLUTE, literal->value);
        else
            text_add_bytes(&inlayer->plan->stub, &literal->value, sizeof literal->value);
    }
}

void inlay_add_back(struct inlayer *inlayer)
{
    const struct fast_path *path = inlayer->path;
    bool has_exits = false;
    add_nodes(inlayer, false);
    for (const uint16_t *index = path->order; index < path->order + path->count; index++)
        if (path->nodes[*index].kind == NODE_EXIT) {
            place_label(inlayer, *index);
            add_exit(inlayer, &path->nodes[*index]);
            has_exits = true;
        }
    if (has_exits) {
        place_label(inlayer, LABEL_COMPLETE);
        add_completion(inlayer);
        add_way_into_handler(inlayer);
    }
    add_twin(inlayer);
    add_literals(inlayer);
    VECTOR_EACH (use, &inlayer->uses)
        aim(&inlayer->code, use->at, inlayer->labels[use->label]);
    VECTOR_RELEASE(&inlayer->uses);
    VECTOR_RELEASE(&inlayer->literals);
    free(inlayer);
}
