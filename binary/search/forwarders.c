/* Leaves one entry for each call among the variants that a search has found. A variant that always
   forwards the call gives way to the one that gets it. A thunk that does the work itself stands in
   for its function. */
#include "binary/dwarf/variants.h"
#include "binary/search/points.h"

#include <string.h>

struct entries {
    struct search *search;
    struct table by_address, by_symbol;
    struct table namesakes; /* the names that several entries have */
};

static bool is_entry(const struct search *search, const struct found_point *found)
{
    return found->point.kind == POINT_ENTRY && found->point.binary == search->binary;
}

static struct found_point *entry_at(const struct entries *entries, uint64_t address)
{
    return table_get_bytes(&entries->by_address, &address, sizeof address);
}

static void index_entries(struct entries *entries, size_t first)
{
    struct search *search = entries->search;
    struct table names = {0};
    for (size_t i = first; i < search->points.count; i++) {
        struct found_point *found = search->points.items[i];
        if (!is_entry(search, found))
            continue;
        *table_slot_bytes(&entries->by_address, &found->point.entry, sizeof(uint64_t)) = found;
        SYMBOL_EACH_AT (alias, binary_symbols(search->binary), found->point.entry)
            if (strncmp(alias->name, "_Z", 2) == 0)
                *table_slot(&entries->by_symbol, alias->name + 2) = found;
        if (table_get(&names, found->point.name))
            *table_slot(&entries->namesakes, found->point.name) = found;
        *table_slot(&names, found->point.name) = found;
    }
    table_release(&names);
}

/* Go's wrappers between its two calling conventions have their function's name. */
static bool may_forward(struct binary *binary, const struct found_point *from,
                        const struct found_point *to)
{
    if (from->point.go)
        return strcmp(from->point.name, to->point.name) == 0;
    SYMBOL_EACH_AT (earlier, binary_symbols(binary), from->point.entry)
        SYMBOL_EACH_AT (later, binary_symbols(binary), to->point.entry)
            if (variant_precedes(earlier->name, later->name))
                return true;
    return false;
}

/* The entry to which every call is forwarded, or NULL. A function that merely holds a recursive
   body has a way round its call. */
static struct found_point *find_receiver(const struct entries *entries,
                                         const struct found_point *from)
{
    struct binary *binary = entries->search->binary;
    struct found_point *receiver = NULL;
    VECTOR(uint64_t) pending = {0};
    struct table seen = {0};
    bool has_way_round = false;
    VECTOR_PUSH(&pending, from->point.entry);
    while (pending.count && !has_way_round) {
        struct instruction each;
        uint64_t address = pending.items[--pending.count];
        void **visited = table_slot_bytes(&seen, &address, sizeof address);
        if (*visited || !found_holds(from, address) || !instruction_at(binary, address, &each))
            continue;
        *visited = &seen;
        struct found_point *to = entry_at(entries, variant_destination(binary, &each));
        if (to && to != from && may_forward(binary, from, to)) {
            receiver = to;
        } else if (instruction_is_direct_jump(&each) && found_holds(from, each.target)) {
            VECTOR_PUSH(&pending, each.target);
        } else {
            has_way_round = instruction_is_direct_jump(&each) || each.flow == FLOW_RETURN ||
                            each.flow == FLOW_INDIRECT_JUMP;
        }
        if (instruction_goes_on(&each) && (!to || to != receiver || each.flow == FLOW_BRANCH))
            VECTOR_PUSH(&pending, instruction_end(&each));
    }
    VECTOR_RELEASE(&pending);
    table_release(&seen);
    return has_way_round ? NULL : receiver;
}

/* Where two variants of a destructor are alike, clang may keep only the later one. */
static struct found_point *entry_for_thunk(const struct entries *entries, const char *target)
{
    size_t length = strcspn(target, "."), ending = strlen("D1Ev");
    struct found_point *found = table_get_bytes(&entries->by_symbol, target, length);
    if (found || length < ending || strncmp(target + length - ending, "D1Ev", ending) != 0)
        return found;
    return table_get(&entries->by_symbol, arena_format(entries->search->arena, "%.*sD2Ev",
                                                       (int)(length - ending), target));
}

/* A thunk is called as its function is, but for `this`. So it borrows that one's description. */
static void add_thunk(struct entries *entries, const struct symbol *symbol)
{
    struct search *search = entries->search;
    struct this_adjustment adjustment = {0};
    const char *target = symbol->code ? thunk_target(symbol->name, &adjustment) : NULL;
    struct found_point *function = target && !name_part_suffix(symbol->name) &&
                                           !strstr(name_copy_suffix(symbol->name), ".part")
                                       ? entry_for_thunk(entries, target)
                                       : NULL;
    struct found_point *thunk = function ? entry_at(entries, symbol->address) : NULL;
    if (!function || thunk == function)
        return;
    if (!thunk && !(thunk = search_add_entry(search, symbol->address, function->point.name)))
        return;
    *table_slot_bytes(&entries->by_address, &symbol->address, sizeof symbol->address) = thunk;
    thunk->point.name = function->point.name;
    thunk->borrows_from = function;
    thunk->point.adjustment = adjustment;
}

static void borrow_description(struct found_point *thunk)
{
    const struct found_point *function = thunk->borrows_from;
    struct this_adjustment adjustment = thunk->point.adjustment;
    thunk->point = function->point;
    thunk->point.adjustment = adjustment;
    thunk->file = function->file;
    thunk->line = function->line;
}

/* DWARF and the demangler spell template arguments differently, so a constructor's variants need
   not be namesakes. This only spares find_receiver() the functions that cannot be one. */
static bool may_be_structor(struct binary *binary, const struct found_point *found)
{
    static const char *const marks[] = {"C1", "C2", "D0", "D1", "D2"};
    SYMBOL_EACH_AT (symbol, binary_symbols(binary), found->point.entry)
        for (size_t i = 0; i < COUNT_OF(marks) && strncmp(symbol->name, "_Z", 2) == 0; i++)
            if (strstr(symbol->name, marks[i]))
                return true;
    return false;
}

void search_settle_variants(struct search *search, size_t first)
{
    struct entries entries = {.search = search};
    size_t kept = first;
    index_entries(&entries, first);
    if (entries.by_symbol.entries.count)
        VECTOR_EACH (symbol, &binary_symbols(search->binary)->symbols)
            add_thunk(&entries, symbol);
    for (size_t i = first; i < search->points.count; i++) {
        struct found_point *found = search->points.items[i];
        bool is_variant =
            is_entry(search, found) &&
            (found->borrows_from || table_get(&entries.namesakes, found->point.name) ||
             may_be_structor(search->binary, found));
        struct found_point *receiver = is_variant ? find_receiver(&entries, found) : NULL;
        if (receiver)
            receiver->exported |= found->exported;
        else
            search->points.items[kept++] = found;
    }
    search->points.count = kept;
    for (size_t i = first; i < kept; i++)
        if (search->points.items[i]->borrows_from)
            borrow_description(search->points.items[i]);
    table_release(&entries.by_address);
    table_release(&entries.by_symbol);
    table_release(&entries.namesakes);
}
