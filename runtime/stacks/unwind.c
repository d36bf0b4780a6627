/* The walk up a stack. Nearly every frame needs only the stack and frame pointers and a one-word
   rule, which the rule cache holds by address; the loop for those is a few loads a frame. Other
   registers are followed only when a rule turns out to need one, and then the walk starts again. */
#include "runtime/stacks/languages.h"
#include "runtime/stacks/room.h"

#define WORD sizeof(uint64_t)
#define RULE_CACHE_WORDS 32768
#define RULE_CACHE_STARTS 4096

/* All threads and processes share the rule cache, with no lock. An entry is two words: a rule, and
   the key exclusive-or that rule, so one that is half overwritten matches nothing. A key covers the
   image's id, so entries for code that has been unloaded are never found again.

   Each frame waits for its entry's address, so that is one operation from the frame's own: its low
   bits index words, from a start that depends on the image. No call is shorter than two bytes. */
static uint64_t rule_cache[RULE_CACHE_WORDS + RULE_CACHE_STARTS];

struct rule_cache_view {
    uint64_t *start;
    uint64_t salt;
};

static inline struct rule_cache_view view_for(const struct ptap_image *image)
{
    uint64_t salt = image ? image->id * PTAP_STACK_SPREAD : 0;
    return (struct rule_cache_view){rule_cache + salt % RULE_CACHE_STARTS, salt};
}

static __attribute__((__noinline__, __cold__)) union ptap_quick_rule
look_up(const struct ptap_image *image, uint64_t frame)
{
    uint64_t address = ptap_frame_inside(frame);
    const struct ptap_unwind_rule *rule = ptap_rule_in(ptap_mapping_at(image, address), address);
    union ptap_quick_rule quick = {.word = rule ? rule->quick.word : 0};
    struct rule_cache_view view = view_for(image);
    uint64_t *entry = view.start + frame % RULE_CACHE_WORDS;
    __atomic_store_n(&entry[0], quick.word, __ATOMIC_RELAXED);
    __atomic_store_n(&entry[1], quick.word ^ frame ^ view.salt, __ATOMIC_RELAXED);
    return quick;
}

/* `index` is the frame modulo RULE_CACHE_WORDS. */
static inline bool find_cached(struct rule_cache_view view, uint64_t index, uint64_t frame,
                               union ptap_quick_rule *quick)
{
    quick->word = __atomic_load_n(&view.start[index], __ATOMIC_RELAXED);
    return (__atomic_load_n(&view.start[index + 1], __ATOMIC_RELAXED) ^ quick->word) ==
           (frame ^ view.salt);
}

/* What cannot be read becomes 0, through which no frame can be found. */
static inline __attribute__((__always_inline__)) void read_saved(struct ptap_context *context,
                                                                 uint64_t *address, uint64_t *value)
{
    if (*address && !ptap_host_load(context, *address, sizeof *value, value))
        *value = 0;
    *address = 0;
}

/* Records and leaves frames while their rules are quick and there is room. Returns the kind of the
   rule at which it stopped. A saved frame pointer is read only once something needs it. */
static __attribute__((__noinline__)) enum ptap_rule_kind walk_quickly(struct ptap_walk *walk,
                                                                      struct ptap_stack *stack)
{
    struct ptap_context *context = walk->context;
    struct rule_cache_view view = view_for(walk->image);
    uint64_t frame = walk->frame, index = frame % RULE_CACHE_WORDS, saved_at = 0;
    uint64_t slot = walk->registers[PTAP_UNWIND_STACK_POINTER] - WORD; /* just below the CFA */
    uint64_t *frame_pointer = &walk->registers[PTAP_UNWIND_FRAME_POINTER];
    uint64_t *next = stack->frames + stack->count, *last = stack->frames + stack->capacity - 1;
    union ptap_quick_rule rule;
    if (PTAP_HAS_LINK_REGISTER && walk->known & PTAP_BIT(PTAP_UNWIND_LINK) && next != last) {
        if (!find_cached(view, index, frame, &rule))
            rule = look_up(walk->image, frame);
        if (rule.kind == PTAP_RULE_IN_LINK) {
            *next++ = frame;
            slot += rule.frame_size;
            frame =
                ptap_machine_plain_address(walk->registers[PTAP_UNWIND_LINK]) | PTAP_FRAME_RETURNS;
            index = frame % RULE_CACHE_WORDS;
        }
    }
    for (;;) {
        if (PTAP_UNLIKELY(!find_cached(view, index, frame, &rule)))
            rule = look_up(walk->image, frame);
        uint64_t next_slot = slot + rule.frame_size, caller;
        if (PTAP_UNLIKELY(rule.kind != PTAP_RULE_FROM_STACK)) {
            if (rule.kind != PTAP_RULE_FROM_FRAME)
                break;
            read_saved(context, &saved_at, frame_pointer);
            next_slot = *frame_pointer + rule.frame_size - WORD;
            if (next_slot == slot)
                break;
        }
        uint64_t return_slot = next_slot + WORD + ptap_quick_return_address(rule);
        if (PTAP_UNLIKELY(next == last || !ptap_host_load(context, return_slot, WORD, &caller)))
            break;
        caller = ptap_machine_plain_address(caller);
        slot = next_slot;
        saved_at = rule.saved_frame_pointer ? slot + WORD + rule.saved_frame_pointer : saved_at;
        *next++ = frame;
        index = caller % RULE_CACHE_WORDS;
        frame = caller | PTAP_FRAME_RETURNS;
    }
    if (next != stack->frames + stack->count) {
        read_saved(context, &saved_at, frame_pointer);
        stack->count = next - stack->frames;
        walk->frame = frame;
        walk->registers[PTAP_UNWIND_PC] = ptap_frame_address(frame);
        walk->registers[PTAP_UNWIND_STACK_POINTER] = slot + WORD;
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
    bool has_rule = mapping && kind != PTAP_RULE_NONE && kind != PTAP_RULE_LOST;
    bool returns = walk->frame & PTAP_FRAME_RETURNS;
    /* With a link register, no rule describes a signal frame in full: the one that is found may be
       that of the end of the function before. */
    if (PTAP_HAS_LINK_REGISTER && (kind == PTAP_RULE_SIGNAL || kind == PTAP_RULE_IN_LINK))
        has_rule = has_rule && !ptap_is_signal_return(walk->context, address);
    bool is_signal =
        has_rule ? kind == PTAP_RULE_SIGNAL : ptap_is_signal_return(walk->context, address);
    stack->end = returns && !address ? PTAP_STACK_COMPLETE : PTAP_STACK_BROKEN;
    if (returns && !mapping && !is_signal && !ptap_follows_call(walk->context, address) &&
        !ptap_chain_reaches_call(walk))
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
        if (PTAP_HAS_LINK_REGISTER && start->link) {
            walk->registers[PTAP_UNWIND_LINK] = start->link;
            walk->known |= PTAP_BIT(PTAP_UNWIND_LINK);
        }
        return;
    }
    for (unsigned number = 0; number < PTAP_UNWIND_REGISTERS; number++)
        walk->registers[number] = ptap_host(walk->context)->registers[number];
    walk->frame = ptap_top_frame(walk->context);
    walk->registers[PTAP_UNWIND_STACK_POINTER] = ptap_top_stack_pointer(walk->context);
    walk->known = PTAP_BIT(PTAP_UNWIND_REGISTERS) - 1;
}

static void record_outermost(const struct ptap_walk *walk, struct ptap_stack *stack)
{
    stack->frames[stack->count++] = walk->frame;
    stack->end = PTAP_STACK_COMPLETE;
}

static bool is_full(const struct ptap_walk *walk, struct ptap_stack *stack)
{
    if (stack->count < stack->capacity)
        return false;
    stack->end = ptap_frame_address(walk->frame) ? PTAP_STACK_CUT : PTAP_STACK_COMPLETE;
    return true;
}

#ifndef PTAP_HOST_LACKS_GENERATED_CODE
/* As walk_slowly(), but by a quick rule if there is one. walk_quickly() leaves the last place free,
   and so takes one step. */
static bool step_natively(struct ptap_walk *walk, struct ptap_stack *stack, bool at_entry)
{
    uint32_t count = stack->count, capacity = stack->capacity;
    stack->capacity = count + 2 < capacity ? count + 2 : capacity;
    enum ptap_rule_kind kind = walk_quickly(walk, stack);
    stack->capacity = capacity;
    if (stack->count > count)
        return true;
    if (kind != PTAP_RULE_OUTERMOST)
        return walk_slowly(walk, stack, at_entry);
    record_outermost(walk, stack);
    return false;
}

/* The walk of a process that has languages, which are asked at every frame. False if none of them
   can take part. */
static __attribute__((__noinline__)) bool walk_with_languages(struct ptap_walk *walk,
                                                              struct ptap_stack *stack,
                                                              bool from_entry, bool every_register)
{
    struct ptap_languages languages;
    if (!ptap_languages_begin(&languages, walk, stack))
        return false;
    for (bool goes_on = true; goes_on && !is_full(walk, stack);) {
        enum ptap_language_step step = ptap_languages_step(&languages);
        if (step != PTAP_LANGUAGE_PASSED) {
            goes_on = step == PTAP_LANGUAGE_STEPPED;
            stack->end = step == PTAP_LANGUAGE_ENDED ? PTAP_STACK_COMPLETE : PTAP_STACK_BROKEN;
        } else if (stack->count < stack->capacity) {
            bool at_entry = from_entry && !stack->count;
            goes_on = every_register ? walk_slowly(walk, stack, at_entry)
                                     : step_natively(walk, stack, at_entry);
        }
    }
    if (stack->end == PTAP_STACK_BROKEN && !stack->is_native)
        ptap_languages_salvage(&languages);
    return true;
}
#endif

static void walk_stack(struct ptap_walk *walk, const struct ptap_stack_start *start,
                       struct ptap_stack *stack, bool every_register)
{
    bool from_entry = !start && ptap_host(walk->context)->site->kind == PTAP_SITE_ENTRY;
    begin_walk(walk, start);
    walk->lacked_register = false;
    walk->chain_start = walk->chain_size = 0;
    stack->count = 0;
#ifndef PTAP_HOST_LACKS_GENERATED_CODE
    if (PTAP_UNLIKELY(walk->image && walk->image->has_languages) &&
        walk_with_languages(walk, stack, from_entry, every_register))
        return;
#endif
    do {
        if (is_full(walk, stack))
            return;
        if (!every_register && walk_quickly(walk, stack) == PTAP_RULE_OUTERMOST) {
            record_outermost(walk, stack);
            return;
        }
    } while (walk_slowly(walk, stack, from_entry && !stack->count));
}

/* A watchpoint fires after its instruction, and the next may be another line's. So that frame is to
   be named as a return address is. But a call has gone elsewhere, and so may have a read. */
static void blame_last_instruction(const struct ptap_host_context *host, struct ptap_stack *stack)
{
    uint64_t from_top = host->access.address + PTAP_LONGEST_DATA - host->registers[PTAP_SP];
    if (!host->access.address || host->site->spread & PTAP_DATA_READS ||
        from_top < PTAP_LONGEST_DATA + WORD)
        return;
    for (uint32_t index = 0; index < stack->count; index++)
        if (stack->frames[index] == host->registers[PTAP_PC])
            stack->frames[index] |= PTAP_FRAME_RETURNS;
}

void ptap_unwind(struct ptap_context *context, const struct ptap_stack_start *start,
                 struct ptap_stack *stack)
{
    struct ptap_stack_start user;
    if (!ptap_find_start(context, &start, &user)) {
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
    if (PTAP_UNLIKELY(!start && ptap_host(context)->site->kind == PTAP_SITE_DATA))
        blame_last_instruction(ptap_host(context), stack);
}

bool ptap_find_return_slots(const struct ptap_image *image, const uint64_t *frames, uint32_t count,
                            struct ptap_return_slot *slots)
{
    uint64_t offset = 0;
    for (uint32_t index = 0; index + 1 < count; index++) {
        union ptap_quick_rule rule = look_up(image, frames[index]);
        uint64_t caller = ptap_frame_address(frames[index + 1]);
        bool is_in_link = PTAP_HAS_LINK_REGISTER && !index && rule.kind == PTAP_RULE_IN_LINK;
        if ((rule.kind != PTAP_RULE_FROM_STACK && !is_in_link) ||
            frames[index + 1] != (caller | PTAP_FRAME_RETURNS))
            return false;
        offset += rule.frame_size;
        if (slots)
            slots[index] = (struct ptap_return_slot){
                is_in_link ? PTAP_SLOT_IN_LINK : offset + ptap_quick_return_address(rule), caller};
    }
    return count > 1 && look_up(image, frames[count - 1]).kind == PTAP_RULE_OUTERMOST;
}
