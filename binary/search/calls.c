/* Finds calls: those that a function makes to others in its file, and those that leave the file. */
#include "binary/dwarf/variants.h"
#include "binary/search/points.h"

#include <string.h>

/* The start-up code of every program calls these through the table, with or without -fno-plt. */
static bool is_start_up_import(const char *name)
{
    static const char *const names[] = {"__libc_start_main", "__cxa_finalize", "__gmon_start__"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

void search_imports(struct search *search, const struct source_pattern *pattern)
{
    struct name_pattern *name = name_pattern_make(pattern->name, pattern->reading, search->arena);
    import_list imports = {0};
    binary_plt_stubs(search->binary, &imports);
    binary_got_calls(search->binary, &imports);
    VECTOR_EACH (import, &imports) {
        const char *shown = name_demangle(import->name, search->arena);
        if (strcmp(name->text, import->name) != 0 &&
            (is_start_up_import(import->name) || !name_fits(name, shown, import->name)))
            continue;
        if (import->is_doubtful) {
            search->doubtful_import = shown;
            continue;
        }
        struct found_point *found = search_add(
            search, import->is_call ? POINT_STATEMENT : POINT_ENTRY, import->start, NULL, shown);
        found->point.plt = true;
        found->at_call = import->is_call;
        VECTOR_PUSH_IN(search->arena, &found->ranges, {import->start, import->end});
    }
    VECTOR_RELEASE(&imports);
}

struct callee_search {
    struct search *search;
    struct search reached; /* every callee, whatever its name, nearest first */
    struct table seen;     /* by the address of a site, and any inlined copy there */
};

static bool is_new(struct callee_search *callees, uint64_t address, const void *copy)
{
    uint64_t key[] = {address, (uintptr_t)copy};
    void **seen = table_slot_bytes(&callees->seen, key, sizeof key);
    bool was_new = !*seen;
    *seen = callees;
    return was_new;
}

/* Passes over the second parts of split functions, which are no calls in the source. */
static struct function_copy *source_caller(struct binary *binary, struct function_copy *copy)
{
    while (copy && copy_is_continuation(binary, copy))
        copy = &binary->functions->copies.items[copy->parent];
    return copy;
}

static void reach_inlined(struct callee_search *callees, const struct found_point *caller)
{
    struct binary *binary = callees->search->binary;
    struct function_copy *copies = binary->functions->copies.items;
    struct function_copy *end = machine_function_end(binary, &copies[caller->copy->machine]);
    for (struct function_copy *copy = caller->copy + 1; copy < end; copy++)
        if (source_caller(binary, &copies[copy->parent]) == caller->copy &&
            !copy_is_continuation(binary, copy) && is_new(callees, 0, copy))
            search_add_copy(&callees->reached, copy, NULL);
}

/* After a jump at its end the caller has no frame by which to know it, so the jump is the site. */
static void reach(struct callee_search *callees, const struct instruction *instruction,
                  bool is_first)
{
    struct binary *binary = callees->search->binary;
    uint64_t callee = binary_past_veneer(binary, instruction->target);
    const struct symbol *symbol = symbol_starting_at(binary_symbols(binary), callee);
    bool at_jump = is_first && instruction->flow == FLOW_JUMP;
    if (!symbol || !symbol->code || symbol->stub || name_part_suffix(symbol->name) ||
        !is_new(callees, at_jump ? instruction->address : callee, NULL))
        return;
    struct found_point *found = search_add_entry(&callees->reached, callee, NULL);
    if (found && at_jump) {
        found->at_jump = true;
        found->site = instruction->address;
        found->jump_end = instruction_end(instruction);
    }
}

static void reach_from(struct callee_search *callees, const struct found_point *caller,
                       bool is_first)
{
    struct binary *binary = callees->search->binary;
    if (caller->copy)
        reach_inlined(callees, caller);
    VECTOR_EACH (range, &caller->ranges) {
        INSTRUCTION_EACH (instruction, binary, range->start, range->end) {
            bool leaves = instruction.flow == FLOW_JUMP && !found_holds(caller, instruction.target);
            if ((instruction.flow == FLOW_CALL || leaves) &&
                (!caller->copy ||
                 source_caller(binary, innermost_copy_at(binary, instruction.address)) ==
                     caller->copy))
                reach(callees, &instruction, is_first);
        }
    }
}

static const char *linker_name_of(const struct found_point *found)
{
    struct binary *binary = found->point.binary;
    if (found->copy)
        return source_linker_name(binary, found->copy->source);
    const struct symbol *symbol = symbol_starting_at(binary_symbols(binary), found->point.entry);
    return symbol ? symbol->name : NULL;
}

void search_callees(struct search *search, const struct found_point *caller, const char *callee,
                    unsigned depth)
{
    struct callee_search callees = {search,
                                    .reached = {.binary = search->binary, .arena = search->arena}};
    reach_from(&callees, caller, true);
    for (size_t level = 1, done = 0; level < depth && done < callees.reached.points.count; level++)
        for (size_t end = callees.reached.points.count; done < end; done++)
            reach_from(&callees, callees.reached.points.items[done], false);
    size_t before = search->points.count;
    NAME_EACH_READING (reading, callee) {
        struct name_pattern *name = name_pattern_make(callee, reading, search->arena);
        VECTOR_EACH (found, &callees.reached.points)
            if (name_fits(name, (*found)->point.name, linker_name_of(*found)))
                VECTOR_PUSH_IN(search->arena, &search->points, *found);
        if (search->points.count > before)
            break;
    }
    table_release(&callees.seen);
}
