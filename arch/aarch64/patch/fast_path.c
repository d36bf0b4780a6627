/* What each instruction of a handler does, for its fast path. */
#include "runner/patch/plan/fast_path.h"

#include "arch/aarch64/binary/operation.h"
#include "arch/aarch64/patch/assembly.h"

#include <string.h>

enum {
    DEEPEST = 4095 - PTAP_THREAD_SIZE, /* of its stack, for one subtraction from the context */
    MOST_KEPT = 24,                    /* Go may have begun a frame any farther down */
    /* An address this far before the fields may still be meant to reach them. */
    INDEX_SLACK = 64,
    FIRST_SLOT = 32, /* in a path_state */
};

#define REGISTERS ((1ULL << INLAY_LOCALS) - 1) /* that are the handler's to use */
#define PRESERVED ((1ULL << A64_SP) - (1ULL << A64_FIRST_PRESERVED))

/* An instruction, and the state after it. */
struct effect {
    struct a64_operation operation;
    uint32_t next;
    int depth;
    path_state contexts;
};

static uint32_t word_at(const struct module *module, uint32_t pc)
{
    uint32_t word = 0;
    if (pc + A64_SIZE <= module->code_size)
        memcpy(&word, module->image + pc, sizeof word);
    return word;
}

static uint32_t with_base(uint32_t word, unsigned base)
{
    return (word & ~(31U << 5)) | base << 5;
}

static bool is_access(const struct a64_operation *operation)
{
    return (operation->kind == A64_LOAD || operation->kind == A64_STORE) &&
           operation->index == A64_NO_REGISTER;
}

static uint64_t values_of(const struct a64_operation *operation)
{
    return a64_bit(operation->value) | a64_bit(operation->second);
}

static unsigned size_of(const struct a64_operation *operation)
{
    return operation->size * (operation->second == A64_NO_REGISTER ? 1 : 2);
}

/* The bits of a path_state for the words that an access at the stack pointer touches. */
static path_state slots_of(const struct a64_operation *operation)
{
    int64_t offset = operation->indexing == A64_OFFSET ? operation->constant : 0;
    path_state slots = 0;
    for (int64_t at = offset; at >= 0 && at < offset + size_of(operation); at++)
        slots |= at / WORD < FIRST_SLOT ? 1ULL << (FIRST_SLOT + at / WORD) : 0;
    return slots;
}

static bool follow_push_or_pop(struct path_node *node, struct effect *effect)
{
    const struct a64_operation *operation = &effect->operation;
    path_state slots = slots_of(operation), values = values_of(operation);
    bool is_push = operation->kind == A64_STORE;
    path_state record = values >> A64_LINK & 1 ? PATH_HAS_RECORD : 0;
    unsigned count = __builtin_popcountll(slots);
    if (operation->size != WORD || values & ~PRESERVED || count * WORD != size_of(operation) ||
        count != (unsigned)__builtin_popcountll(values) ||
        (node->contexts & slots) != (is_push ? 0 : slots) ||
        operation->indexing == (is_push ? A64_POST_INDEX : A64_PRE_INDEX) ||
        (record && (operation->second != A64_LINK || slots != 3ULL << FIRST_SLOT)))
        return false;
    effect->depth -= operation->indexing == A64_OFFSET ? 0 : operation->constant;
    node->pushes = is_push ? values : 0;
    effect->contexts =
        is_push ? node->contexts | slots | record : node->contexts & ~(slots | values);
    /* The slots count from the stack pointer, so that may move only while there are none. */
    return effect->depth == node->depth ||
           !((is_push ? node->contexts : effect->contexts) >> FIRST_SLOT);
}

/* Whether the instruction only does what the handler needs for its frame and its calls. */
static bool follow_housekeeping(struct path_node *node, struct effect *effect)
{
    const struct a64_operation *operation = &effect->operation;
    bool from_stack = operation->source == A64_SP;
    if (node->word == A64_NOP || a64_is_bti(node->word))
        return true;
    if (is_access(operation))
        return from_stack && follow_push_or_pop(node, effect);
    if (operation->kind == A64_ADD && from_stack && operation->value == A64_SP) {
        effect->depth -= operation->constant;
        return !(node->contexts >> FIRST_SLOT);
    }
    if (!a64_is_copy(operation))
        return false;
    if (from_stack)
        return operation->value == A64_FP && node->contexts & PATH_HAS_RECORD;
    effect->contexts |= a64_bit(operation->value);
    return a64_bit(operation->value) & REGISTERS &&
           a64_bit(operation->source) & REGISTERS & node->contexts;
}

/* Arithmetic, loads and stores, barriers, and the reading of a system register. */
static bool is_harmless(uint32_t word)
{
    return (word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000 ||
           (word & 0x0e000000) == 0x08000000 || (word & 0xfffff01f) == 0xd503301f ||
           (word & 0xfff00000) == 0xd5300000;
}

/* For a load that starts among the fields. The program's registers come from where they are kept.
 */
static bool follow_field(struct path_node *node, const struct a64_operation *operation)
{
    int64_t start = operation->constant, end = start + size_of(operation);
    node->kind = NODE_FIELD;
    node->constant = start;
    if (operation->kind != A64_LOAD || start < 0 || start % operation->size)
        return false;
    bool is_single = operation->second == A64_NO_REGISTER;
    if (end > PTAP_SP * WORD)
        return is_single && operation->size == WORD && start / WORD != PTAP_CALL_KEPT_ARGUMENT;
    node->fields = 1U << start / WORD | 1U << (end - 1) / WORD;
    /* Only these two forms have an offset that is a multiple of the size. */
    return (node->word & 0x3b800000) == (is_single ? 0x39000000 : 0x29000000) ||
           (node->word & 0x3b800000) == 0x39800000;
}

/* For an instruction whose first source is the context or the stack pointer. */
static bool follow_base(struct fast_path *path, struct path_node *node,
                        const struct a64_operation *operation)
{
    bool is_sum = operation->kind == A64_ADD && operation->size == WORD && !operation->sets_flags;
    if (!is_sum && (!is_access(operation) || operation->indexing != A64_OFFSET))
        return false;
    if (operation->kind == A64_STORE && values_of(operation) & node->contexts & REGISTERS)
        return false;
    node->has_locals = operation->source == A64_SP;
    node->word = with_base(node->word, node->has_locals ? INLAY_LOCALS : INLAY_CONTEXT);
    if (node->has_locals) {
        path->locals_depth = path->locals_depth ?: node->depth;
        return node->depth && node->depth == path->locals_depth &&
               (is_sum || !(slots_of(operation) & node->contexts));
    }
    if (operation->constant >= FIELD_COUNT * WORD ||
        operation->constant + (is_sum ? INDEX_SLACK : size_of(operation)) <= 0)
        return true;
    return !is_sum && follow_field(node, operation);
}

/* An addition that completes an adrp is taken with it. */
static void follow_address(const struct module *module, struct path_node *node,
                           struct effect *effect)
{
    struct a64_operation next = a64_operation_of(word_at(module, effect->next));
    unsigned to = a64_field(node->word, 0, 5);
    node->kind = NODE_IN_MODULE;
    node->constant = a64_relative_target(node->word, node->pc);
    if (next.kind == A64_ADD && next.size == WORD && !next.sets_flags && next.value == to &&
        next.source == to) {
        node->constant += next.constant;
        effect->next += A64_SIZE;
    }
}

/* For an instruction that computes. False if it uses the context's address as a number. */
static bool follow_work(const struct module *module, struct fast_path *path, struct path_node *node,
                        struct effect *effect)
{
    const struct a64_operation *operation = &effect->operation;
    enum a64_relative_form form = a64_relative_form(node->word);
    uint64_t bases = (node->contexts & REGISTERS) | a64_bit(A64_SP);
    uint64_t base = a64_bit(operation->source) & bases;
    node->kind = NODE_COPIED;
    node->writes = operation->writes;
    effect->depth = node->depth;
    effect->contexts = node->contexts & ~operation->writes;
    if (!is_harmless(node->word) || operation->is_uncertain || form == A64_RELATIVE_LITERAL ||
        operation->writes & ~REGISTERS || operation->reads & ~base & (~REGISTERS | bases))
        return false;
    if (form != A64_ABSOLUTE)
        follow_address(module, node, effect);
    return !base || follow_base(path, node, operation);
}

void path_explore(const struct module *module, struct fast_path *path, struct path_node *node)
{
    node->word = word_at(module, node->pc);
    struct instruction instruction = a64_summarize(node->word, node->pc);
    struct effect effect = {a64_operation_of(node->word), node->pc + A64_SIZE, node->depth,
                            node->contexts};
    bool is_understood = true;
    node->kind = NODE_DROPPED;
    if (node->word == by_register(RETURN_TO_REGISTER, X30) && !node->depth) {
        node->kind = NODE_RETURN;
        return;
    }
    if (instruction.flow == FLOW_JUMP) {
        effect.next = instruction.target;
    } else if (instruction.flow == FLOW_BRANCH) {
        node->kind = NODE_BRANCH;
        is_understood = !(effect.operation.reads & (~REGISTERS | node->contexts));
    } else if (instruction.flow != FLOW_NEXT || !follow_housekeeping(node, &effect)) {
        node->pushes = 0;
        is_understood = instruction.flow == FLOW_NEXT && follow_work(module, path, node, &effect);
    }
    if (!is_understood || effect.depth < 0 || effect.depth > DEEPEST) {
        node->kind = NODE_EXIT;
        return;
    }
    if (node->kind == NODE_BRANCH)
        node->target = path_node_at(path, instruction.target, node->depth, node->contexts);
    node->next = path_node_at(path, effect.next, effect.depth, effect.contexts);
}

/* Finding the context takes two registers besides its own. */
bool path_share_out_registers(struct fast_path *path)
{
    bool has_locals = false;
    path->kept = 1U << INLAY_CONTEXT | 1U << INLAY_FLAGS;
    for (size_t at = 0; at < path->count; at++) {
        const struct path_node *node = &path->nodes[path->order[at]];
        if (node->kind == NODE_EXIT) {
            path->exit_contexts |= node->contexts & REGISTERS;
            continue;
        }
        path->kept |= node->writes | node->fields;
        has_locals |= node->has_locals;
    }
    path->locals_depth = has_locals ? path->locals_depth : 0;
    path->kept |= has_locals ? 1U << INLAY_LOCALS : 0;
    for (unsigned number = 0; __builtin_popcount(path->kept & REGISTERS) < 2; number++)
        path->kept |= 1U << number;
    return __builtin_popcount(path->kept) <= MOST_KEPT;
}
