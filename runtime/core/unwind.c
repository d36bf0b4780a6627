/* The walk up a stack. Nearly every frame needs only the stack and frame pointers and a one-word
   rule, which a cache holds by address; the loop for those is a few loads a frame. Other registers
   are followed only when a rule turns out to need one, and then the walk starts again. */
#include "runtime/core/unwind_walk.h"

#define CACHE_BITS 13
#define SPREAD 0x9e3779b97f4a7c15ULL /* 2^64 over the golden ratio */

/* All threads and processes share the cache, with no lock: `check` is the key exclusive-or the
   rule, so an entry that is half written matches nothing. A key covers the image's id, so entries
   for code that has been unloaded are never found again. */
static struct cached_rule {
    uint64_t check, rule;
} cache[1 << CACHE_BITS] __attribute__((aligned(64)));

static inline uint64_t image_key(const struct ptap_image *image)
{
    return image ? image->id * SPREAD : 0;
}

static inline struct cached_rule *cache_entry(uint64_t key)
{
    return &cache[key * SPREAD >> (64 - CACHE_BITS)];
}

const struct ptap_mapping *ptap_mapping_at(const struct ptap_image *image, uint64_t address)
{
    for (uint32_t low = 0, high = image ? image->mapping_count : 0; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const struct ptap_mapping *mapping = &image->mappings[middle];
        if (address < mapping->start)
            high = middle;
        else if (address >= mapping->end)
            low = middle + 1;
        else
            return mapping;
    }
    return NULL;
}

static __attribute__((noinline)) union ptap_quick_rule look_up(const struct ptap_image *image,
                                                               uint64_t frame)
{
    uint64_t address = ptap_frame_inside(frame), key = frame ^ image_key(image);
    const struct ptap_unwind_rule *rule = ptap_rule_in(ptap_mapping_at(image, address), address);
    union ptap_quick_rule quick = {.word = rule ? rule->quick.word : 0};
    __atomic_store_n(&cache_entry(key)->check, key ^ quick.word, __ATOMIC_RELAXED);
    __atomic_store_n(&cache_entry(key)->rule, quick.word, __ATOMIC_RELAXED);
    return quick;
}

static inline union ptap_quick_rule quick_rule(const struct ptap_image *image, uint64_t salt,
                                               uint64_t frame)
{
    const struct cached_rule *entry = cache_entry(frame ^ salt);
    union ptap_quick_rule quick = {.word = __atomic_load_n(&entry->rule, __ATOMIC_RELAXED)};
    uint64_t check = __atomic_load_n(&entry->check, __ATOMIC_RELAXED);
    return PTAP_LIKELY((check ^ quick.word) == (frame ^ salt)) ? quick : look_up(image, frame);
}

/* Records and leaves frames while their rules are quick and there is room. Returns the kind of the
   rule at which it stopped. */
static enum ptap_rule_kind walk_quickly(struct ptap_walk *walk, struct ptap_stack *stack)
{
    struct ptap_context *context = walk->context;
    const struct ptap_image *image = walk->image;
    uint64_t salt = image_key(image), frame = walk->frame;
    uint64_t stack_pointer = walk->registers[PTAP_UNWIND_STACK_POINTER];
    uint64_t frame_pointer = walk->registers[PTAP_UNWIND_FRAME_POINTER];
    uint64_t *next = stack->frames + stack->count, *last = stack->frames + stack->capacity - 1;
    union ptap_quick_rule rule;
    for (;;) {
        uint64_t cfa, caller, saved = frame_pointer;
        rule = quick_rule(image, salt, frame);
        if (rule.kind != PTAP_RULE_FROM_STACK && rule.kind != PTAP_RULE_FROM_FRAME)
            break;
        cfa = (rule.kind == PTAP_RULE_FROM_STACK ? stack_pointer : frame_pointer) + rule.frame_size;
        if (PTAP_UNLIKELY(next == last || cfa == stack_pointer ||
                          !ptap_host_load(context, cfa - sizeof caller, sizeof caller, &caller)))
            break;
        if (rule.saved_frame_pointer &&
            !ptap_host_load(context, cfa + rule.saved_frame_pointer, sizeof saved, &saved))
            break;
        *next++ = frame;
        frame = caller | PTAP_FRAME_RETURNS;
        stack_pointer = cfa;
        frame_pointer = saved;
    }
    if (next != stack->frames + stack->count) {
        stack->count = next - stack->frames;
        walk->frame = frame;
        walk->registers[PTAP_UNWIND_PC] = ptap_frame_address(frame);
        walk->registers[PTAP_UNWIND_STACK_POINTER] = stack_pointer;
        walk->registers[PTAP_UNWIND_FRAME_POINTER] = frame_pointer;
        walk->known = PTAP_WALK_BASICS;
    }
    return rule.kind;
}

/* Records the frame at which the walk stands and moves on. Returns false at the end of the stack.
   A signal handler returns to the start of a function, not to the end of a call. */
static bool walk_slowly(struct ptap_walk *walk, struct ptap_stack *stack, bool at_entry)
{
    uint64_t address = ptap_frame_address(walk->frame), inside = ptap_frame_inside(walk->frame);
    const struct ptap_mapping *mapping = ptap_mapping_at(walk->image, inside);
    const struct ptap_unwind_rule *rule = ptap_rule_in(mapping, inside);
    enum ptap_rule_kind kind = rule ? rule->quick.kind : PTAP_RULE_NONE;
    bool has_rule = kind != PTAP_RULE_NONE && kind != PTAP_RULE_LOST;
    bool returns = walk->frame & PTAP_FRAME_RETURNS;
    bool is_signal =
        has_rule ? kind == PTAP_RULE_SIGNAL : ptap_is_signal_return(walk->context, address);
    stack->end = returns && !address ? PTAP_STACK_COMPLETE : PTAP_STACK_BROKEN;
    if (returns && !mapping && !is_signal && !ptap_follows_call(walk->context, address))
        return false;
    stack->frames[stack->count++] = is_signal ? address : walk->frame;
    if (kind == PTAP_RULE_OUTERMOST) {
        stack->end = PTAP_STACK_COMPLETE;
        return false;
    }
    if (has_rule)
        return ptap_step_by_rule(walk, mapping->unwind, rule);
    if (is_signal)
        return ptap_step_over_signal(walk);
    if (at_entry)
        return ptap_step_from_entry(walk);
    return kind == PTAP_RULE_NONE && ptap_step_by_frame_pointer(walk);
}

static void begin_walk(struct ptap_walk *walk, const struct ptap_stack_start *start)
{
    if (start) {
        walk->frame = walk->registers[PTAP_UNWIND_PC] = ptap_frame_address(start->pc);
        walk->registers[PTAP_UNWIND_STACK_POINTER] = start->stack_pointer;
        walk->registers[PTAP_UNWIND_FRAME_POINTER] = start->frame_pointer;
        walk->known = PTAP_WALK_BASICS;
        return;
    }
    for (unsigned number = 0; number < PTAP_UNWIND_REGISTERS; number++)
        walk->registers[number] = ptap_host(walk->context)->registers[number];
    walk->frame = ptap_top_frame(walk->context);
    walk->registers[PTAP_UNWIND_STACK_POINTER] = ptap_top_stack_pointer(walk->context);
    walk->known = PTAP_BIT(PTAP_UNWIND_REGISTERS) - 1;
}

static void walk_stack(struct ptap_walk *walk, const struct ptap_stack_start *start,
                       struct ptap_stack *stack, bool every_register)
{
    bool from_entry = !start && ptap_host(walk->context)->site->kind == PTAP_SITE_ENTRY;
    begin_walk(walk, start);
    walk->lacked_register = false;
    stack->count = 0;
    do {
        if (stack->count == stack->capacity) {
            stack->end = ptap_frame_address(walk->frame) ? PTAP_STACK_CUT : PTAP_STACK_COMPLETE;
            return;
        }
        if (!every_register && walk_quickly(walk, stack) == PTAP_RULE_OUTERMOST) {
            stack->frames[stack->count++] = walk->frame;
            stack->end = PTAP_STACK_COMPLETE;
            return;
        }
    } while (walk_slowly(walk, stack, from_entry && !stack->count));
}

void ptap_unwind(struct ptap_context *context, const struct ptap_stack_start *start,
                 struct ptap_stack *stack)
{
    if (!start && !ptap_host(context)->has_registers) {
        stack->count = 0;
        stack->end = PTAP_STACK_COMPLETE;
        return;
    }
    struct ptap_walk walk;
    walk.context = context;
    walk.image = ptap_host_image(context);
    walk_stack(&walk, start, stack, false);
    if (PTAP_UNLIKELY(walk.lacked_register))
        walk_stack(&walk, start, stack, true);
}

void ptap_mark_returns(struct ptap_context *context, struct ptap_stack *stack)
{
    const struct ptap_image *image = ptap_host_image(context);
    bool interrupted = true;
    for (uint32_t index = 0; index < stack->count; index++) {
        uint64_t frame = stack->frames[index] | PTAP_FRAME_RETURNS;
        bool is_signal = quick_rule(image, image_key(image), frame).kind == PTAP_RULE_SIGNAL;
        if (!interrupted && !is_signal)
            stack->frames[index] = frame;
        interrupted = is_signal;
    }
}
