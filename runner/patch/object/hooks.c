/* Finding the instructions behind a site: a function's exits, a call's return site. */
#include "runner/patch/object/hooks.h"

#include "binary/elf/dynamic.h"

enum {
    MOST_PARTS = 64,
};

struct function {
    struct binary *binary;
    struct crossings *crossings;
    uint64_t entry;
    VECTOR(struct ptap_range) ranges;
    bool has_unsure_exits; /* some may be unknown, or no exits, or those of other calls too */
    uint32_t site;
    uint16_t flags;
};

static bool contains(const struct function *function, uint64_t address)
{
    VECTOR_EACH (range, &function->ranges)
        if (address >= range->start && address < range->end)
            return true;
    return false;
}

/* Code that starts with a frame already set up is a cold part that has lost its symbol. */
static void add_part_at(struct function *function, uint64_t address)
{
    struct ptap_range part;
    if (!binary_code_around(function->binary, address, &part.start, &part.end) ||
        binary_frame_at(function->binary, part.start) != BINARY_FRAME_IN_USE ||
        contains(function, part.start) || contains(function, part.end - 1))
        return;
    if (function->ranges.count < MOST_PARTS)
        VECTOR_PUSH(&function->ranges, part);
    else
        function->has_unsure_exits = true;
}

/* Where each block has a section of its own, a switch leads to parts that no jump names. */
static bool precedes_nameless_part(const struct function *function, struct ptap_range range)
{
    struct binary_symbol symbol;
    uint64_t next = binary_next_code(function->binary, range.end);
    return next != UINT64_MAX && !contains(function, next) &&
           !binary_symbol_at(function->binary, next, &symbol) &&
           binary_frame_at(function->binary, next) == BINARY_FRAME_IN_USE;
}

/* After a call into the function's own code, a return instruction may only lead back there. */
static bool upsets_returns(const struct function *function, const struct instruction *call,
                           struct ptap_range range)
{
    return call->flow == FLOW_CALL && ((call->target > range.start && call->target < range.end &&
                                        call->target != instruction_end(call)) ||
                                       instruction_is_disguised_jump(function->binary, call));
}

/* `is_padding` says that the instruction is filler which nothing runs into. */
static bool may_leave(struct function *function, const struct instruction *instruction,
                      bool is_padding)
{
    bool jumps_out =
        instruction_is_direct_jump(instruction) && !contains(function, instruction->target);
    bool falls_out = !instruction_ends_flow(instruction) && !instruction_is_call(instruction) &&
                     !is_padding && !contains(function, instruction_end(instruction));
    if (!jumps_out && !falls_out && instruction->flow != FLOW_INDIRECT_JUMP)
        return false;
    if (binary_frame_at(function->binary, instruction->address) != BINARY_FRAME_IN_USE)
        return true;
    /* Inference can be misled; a jump to where a function begins says more. */
    if (jumps_out && binary_frame_is_inferred(function->binary, instruction->address) &&
        binary_frame_at(function->binary, instruction->target) == BINARY_FRAME_EMPTY)
        return true;
    if (jumps_out)
        add_part_at(function, instruction->target);
    return false;
}

static void add_exits_in(struct hooks *hooks, struct function *function, struct ptap_range range)
{
    size_t size = 0;
    const uint8_t *bytes = binary_bytes(function->binary, range.start, &size);
    struct instruction instruction;
    bool has_ended = false;
    uint64_t at = 0, previous = range.start;
    for (; bytes && at < size && range.start + at < range.end &&
           instruction_decode(bytes + at, size - at, range.start + at, &instruction);
         at += instruction.length) {
        bool is_padding = instruction.flags & INSTRUCTION_FILLER &&
                          (has_ended || instruction.flags & INSTRUCTION_NO_STEP);
        has_ended =
            is_padding || instruction_ends_flow(&instruction) || instruction_is_call(&instruction);
        function->has_unsure_exits |=
            upsets_returns(function, &instruction, range) ||
            instruction_grows_stack(function->binary, &instruction, previous) ||
            (instruction.flow == FLOW_INDIRECT_JUMP && precedes_nameless_part(function, range));
        previous = instruction.address;
        if (instruction.flow == FLOW_RETURN) {
            VECTOR_PUSH(hooks, {instruction.address, function->site, .kind = PTAP_HOOK_RETURN});
        } else if (may_leave(function, &instruction, is_padding)) {
            VECTOR_PUSH(hooks, {instruction.address, function->site, .kind = PTAP_HOOK_TAIL});
            function->flags |= PTAP_HOOK_HAS_TAILS;
        }
    }
    function->has_unsure_exits |= range.start + at < range.end;
}

/* Where other functions jump into this one, as mempcpy does into memmove, its exits are theirs too.
 */
static void note_crossing(void *data, uint64_t source, uint64_t target)
{
    struct function *function = data;
    function->has_unsure_exits |= target != function->entry && !contains(function, source) &&
                                  binary_frame_at(function->binary, source) == BINARY_FRAME_EMPTY &&
                                  crossings_confirm(function->crossings, source, target);
}

/* If its exits will not do, a function's calls are noted as they begin, as if each were at once to
   leave by a jump. Their returns are then caught at the callers. */
static void mind_unsure_exits(struct hooks *hooks, struct function *function, size_t first)
{
    VECTOR_EACH (range, &function->ranges)
        crossings_find_jumps(function->crossings, range->start, range->end, note_crossing,
                             function);
    if (!function->has_unsure_exits)
        return;
    hooks->count = first + 1;
    VECTOR_PUSH(hooks, {function->entry, function->site, .kind = PTAP_HOOK_TAIL});
    function->flags |= PTAP_HOOK_HAS_TAILS;
}

static void add_returns(struct hooks *hooks, struct crossings *crossings,
                        const struct module *module, uint32_t index)
{
    const struct ptap_site *site = &module->sites[index];
    struct binary *binary = crossings->binary;
    struct function function = {.binary = binary,
                                .crossings = crossings,
                                .entry = site->address,
                                .site = index,
                                .flags = site->flags & PTAP_SITE_GO ? PTAP_HOOK_GO : 0};
    for (uint32_t range = 0; range < site->range_count; range++)
        if (module->ranges[site->first_range + range].end >
            module->ranges[site->first_range + range].start)
            VECTOR_PUSH(&function.ranges, module->ranges[site->first_range + range]);
    if (!function.ranges.count) {
        struct ptap_range whole;
        unit_bounds(binary, site->address, &whole.start, &whole.end);
        VECTOR_PUSH(&function.ranges, whole);
    }
    size_t first = hooks->count;
    VECTOR_PUSH(hooks, {site->address, index, .kind = PTAP_HOOK_ENTERED});
    for (size_t range = 0; range < function.ranges.count; range++)
        add_exits_in(hooks, &function, function.ranges.items[range]);
    mind_unsure_exits(hooks, &function, first);
    for (size_t hook = first; hook < hooks->count; hook++)
        hooks->items[hook].flags = function.flags;
    VECTOR_RELEASE(&function.ranges);
}

void hooks_add_site(struct hooks *hooks, struct crossings *crossings, const struct module *module,
                    uint32_t index)
{
    const struct ptap_site *site = &module->sites[index];
    if (site->kind == PTAP_SITE_RETURN)
        add_returns(hooks, crossings, module, index);
    else if (site->flags & PTAP_SITE_LOOP_HEAD)
        VECTOR_PUSH(hooks, {site->address, index, PTAP_HOOK_ENTRY, .flags = PTAP_HOOK_LOOP_HEAD});
    else
        VECTOR_PUSH(hooks, {site->address, index,
                            site->kind == PTAP_SITE_ENTRY ? PTAP_HOOK_ENTRY : PTAP_HOOK_STATEMENT,
                            .flags = 0});
}

void hooks_add_loader(struct hooks *hooks, struct binary *binary)
{
    struct binary_symbol symbol;
    /* A file that needs a library has no loader in it, and its symbols may be slow to read. */
    if (!dynamic_value(binary, DT_NEEDED) && binary_own_symbol(binary, "_dl_debug_state", &symbol))
        VECTOR_PUSH(hooks, {symbol.address, PTAP_NONE, .kind = PTAP_HOOK_LOADER});
}

bool hooks_add_return_site(struct hooks *hooks, struct binary *binary, uint64_t address,
                           uint16_t flags)
{
    struct unit unit;
    size_t index = unit_decode(binary, address, &unit) ? unit_find(&unit, address) : UNIT_NOWHERE;
    if (index != UNIT_NOWHERE) {
        const struct instruction *site = &unit.instructions.items[index];
        VECTOR_PUSH(hooks, {address, PTAP_NONE, PTAP_HOOK_RETURNED, .flags = flags});
        if (index > 0 && instruction_is_call(site - 1))
            VECTOR_PUSH(hooks, {site[-1].address, PTAP_NONE, PTAP_HOOK_CALLING, .flags = flags});
    }
    unit_release(&unit);
    return index != UNIT_NOWHERE;
}

static int compare_hooks(const void *left, const void *right)
{
    const struct hook *first = left, *second = right;
    if (first->address != second->address)
        return first->address < second->address ? -1 : 1;
    if (first->kind != second->kind)
        return first->kind - second->kind;
    if (first->tenant != second->tenant)
        return first->tenant - second->tenant;
    return (first->site > second->site) - (first->site < second->site);
}

void hooks_sort(struct hooks *hooks)
{
    size_t kept = 0;
    VECTOR_SORT(hooks, compare_hooks);
    VECTOR_EACH (hook, hooks)
        if (!kept || compare_hooks(hook, &hooks->items[kept - 1]) != 0)
            hooks->items[kept++] = *hook;
    hooks->count = kept;
}

void hooks_assign(struct hooks *hooks, size_t first, uint8_t tag)
{
    for (size_t index = first; index < hooks->count; index++)
        hooks->items[index].tenant = tag;
}

struct ptap_action hook_action(const struct module *module, const struct hook *hook)
{
    struct ptap_action action = {.kind = hook->kind, .tenant = hook->tenant, .flags = hook->flags};
    if (hook->site == PTAP_NONE)
        return action;
    uint32_t scope = module->sites[hook->site].scope;
    action.site = module->about.sites + hook->site;
    action.pid = scope == PTAP_NONE ? 0 : (int32_t)module->scopes[scope].pid;
    return action;
}
