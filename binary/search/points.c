/* Makes the points that searches find: from a copy in the DWARF, or from symbols alone. */
#include "binary/search/points.h"
#include "binary/dwarf/frames.h"
#include "binary/dwarf/variants.h"
#include "binary/elf/state.h"
#include "binary/search/site_check.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

const char *symbol_source_name(struct binary *binary, struct symbol *symbol)
{
    const char *shown = symbol_shown_name(binary, symbol), *suffix = name_copy_suffix(shown);
    return *suffix ? arena_copy(&binary->arena, shown, suffix - shown) : shown;
}

/* Every Go function's name has a dot, and no C function's has. */
static bool is_go_function(struct binary *binary, const char *name)
{
    return binary_is_go(binary) && name + strcspn(name, ".") < name_copy_suffix(name);
}

struct found_point *search_add(struct search *search, enum point_kind kind, uint64_t address,
                               struct function_copy *copy, const char *name)
{
    struct binary *binary = search->binary;
    struct found_point *found = ARENA_NEW(search->arena, struct found_point);
    struct code_point *point = &found->point;
    *point = (struct code_point){binary, kind, address, address, .name = name};
    found->site = address;
    found->copy = copy;
    if (copy) {
        struct function_copy *machine = &binary->functions->copies.items[copy->machine];
        point->described = point->has_function = true;
        point->unit = binary->units.items[copy->unit];
        point->function = copy->die;
        point->subprogram = machine->die;
        if (kind != POINT_ENTRY)
            point->entry = copy_entry(binary, machine);
        found->file = source_locate(binary, copy->source)->file;
        found->line = copy->source->line;
        if (!found->line)
            binary_line_at(binary, address, &found->file, &found->line);
    }
    const struct symbol *symbol = symbol_starting_at(binary_symbols(binary), point->entry);
    const char *suffix = symbol ? name_copy_suffix(symbol->name) : "";
    point->clone =
        strstr(suffix, ".isra") || strstr(suffix, ".constprop") || strstr(suffix, ".part");
    point->go = is_go_function(binary, name);
    found->fragment = kind == POINT_ENTRY && strstr(suffix, ".part");
    found->exported = kind == POINT_ENTRY && symbol && symbol->exported;
    if (point->go && kind == POINT_ENTRY)
        found->site = point->address = go_after_stack_check(binary, address);
    VECTOR_PUSH_IN(search->arena, &search->points, found);
    return found;
}

bool found_holds(const struct found_point *function, uint64_t address)
{
    VECTOR_EACH (range, &function->ranges)
        if (range->start <= address && address < range->end)
            return true;
    return false;
}

void search_add_ranges(struct search *search, struct found_point *found)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&found->copy->die, at, &base, &start, &end)) > 0;)
        if (start < end && binary_is_code(search->binary, start))
            VECTOR_PUSH_IN(search->arena, &found->ranges, {start, end});
}

struct found_point *search_add_copy(struct search *search, struct function_copy *copy,
                                    const char *name)
{
    uint64_t entry = copy_entry(search->binary, copy);
    if (!entry)
        return NULL;
    struct found_point *found =
        search_add(search, copy->parent == NO_COPY ? POINT_ENTRY : POINT_INLINE, entry, copy,
                   name ?: source_shown_name(search->binary, copy));
    search_add_ranges(search, found);
    return found;
}

static bool jumps_into(const struct binary *binary, struct ptap_range from, const struct symbol *to)
{
    INSTRUCTION_EACH (instruction, binary, from.start, from.end)
        if (instruction_is_direct_jump(&instruction) && instruction.target - to->address < to->size)
            return true;
    return false;
}

/* The parts that are named after the functions of one name. Static functions can share a name. */
struct parts {
    VECTOR(const struct symbol *) symbols;
    unsigned function_count;
};

static void read_parts(struct binary *binary)
{
    VECTOR_EACH (symbol, &binary_symbols(binary)->symbols) {
        const char *suffix = symbol->code ? name_part_suffix(symbol->name) : NULL;
        if (!suffix)
            continue;
        void **slot = table_slot_bytes(&binary->cold_parts, symbol->name, suffix - symbol->name);
        struct parts *parts = *slot = *slot ?: ARENA_NEW(&binary->arena, struct parts);
        VECTOR_PUSH_IN(&binary->arena, &parts->symbols, symbol);
    }
    if (binary->cold_parts.entries.count)
        VECTOR_EACH (symbol, &binary_symbols(binary)->symbols) {
            struct parts *parts = table_get(&binary->cold_parts, symbol->name);
            if (parts)
                parts->function_count++;
        }
    binary->read_cold_parts = true;
}

/* LLVM's numbered cold parts are called, and return to their function. The sections of a function's
   blocks follow one another. */
static bool is_reached_in(struct binary *binary, const struct parts *parts,
                          const struct symbol *part, struct ptap_range range)
{
    const char *suffix = name_part_suffix(part->name);
    return (parts->function_count == 1 && !strstr(suffix, ".cold.")) ||
           (!strstr(suffix, ".cold") && binary_next_code(binary, range.end) == part->address) ||
           jumps_into(binary, range, part);
}

/* A part is named after one of the function's aliases. */
static void add_parts(struct search *search, struct found_point *found)
{
    struct binary *binary = search->binary;
    if (!binary->read_cold_parts)
        read_parts(binary);
    SYMBOL_EACH_AT (alias, binary_symbols(binary), found->point.entry) {
        const struct parts *parts = table_get(&binary->cold_parts, alias->name);
        for (size_t i = 0; parts && i < found->ranges.count; i++)
            VECTOR_EACH (part, &parts->symbols)
                if ((!i || parts->function_count > 1) && !found_holds(found, (*part)->address) &&
                    (*part)->size && is_reached_in(binary, parts, *part, found->ranges.items[i]))
                    VECTOR_PUSH_IN(search->arena, &found->ranges,
                                   {(*part)->address, (*part)->address + (*part)->size});
    }
}

struct found_point *search_add_entry(struct search *search, uint64_t address, const char *name)
{
    struct binary *binary = search->binary;
    struct function_copy *machine = machine_function_at(binary, address);
    if (machine && copy_entry(binary, machine) == address)
        return search_add_copy(search, machine, name);
    struct symbol_list *list = binary_symbols(binary);
    struct symbol *symbol = symbol_starting_at(list, address);
    const struct frame_entry *frame =
        symbol && symbol->size ? NULL : binary_frame_entry(binary, address);
    uint64_t end = frame ? frame->end : symbol ? symbol_end(binary, list, symbol) : address;
    if (end <= address)
        return NULL;
    if (!name)
        name = symbol ? symbol_source_name(binary, symbol)
                      : arena_format(search->arena, "%#" PRIx64, address);
    struct found_point *found = search_add(search, POINT_ENTRY, address, NULL, name);
    VECTOR_PUSH_IN(search->arena, &found->ranges, {address, end});
    add_parts(search, found);
    return found;
}

static bool find_code_around(struct search *search, uint64_t address, uint64_t *start)
{
    uint64_t end;
    if (!binary_is_code(search->binary, address))
        return fail(&search->failure,
                    "%#" PRIx64
                    " is not in the code of %s; give the address as nm or objdump shows it",
                    address, binary_path(search->binary));
    return binary_code_around(search->binary, address, start, &end) ||
           fail(&search->failure, "no function of %s is known to hold %#" PRIx64,
                binary_path(search->binary), address);
}

/* With no symbol to say so, a frame description may as well be that of a function's cold part. */
static bool check_is_entered(struct search *search, uint64_t address, uint64_t start)
{
    return start == elf64_getehdr(search->binary->file.elf)->e_entry ||
           binary_frame_at(search->binary, start) != BINARY_FRAME_IN_USE ||
           fail(&search->failure,
                "%#" PRIx64 " is in code that starts with a frame in use, so no call enters it",
                address);
}

void search_function_at(struct search *search, uint64_t address)
{
    struct function_copy *machine = machine_function_at(search->binary, address);
    struct symbol *symbol =
        symbol_covering(search->binary, binary_symbols(search->binary), address);
    uint64_t start;
    if (machine)
        search_add_copy(search, machine, NULL);
    else if (symbol && name_part_suffix(symbol->name))
        failure_set(&search->failure, "%#" PRIx64 " is in %s, which is not where a call enters",
                    address, symbol->name);
    else if (find_code_around(search, address, &start) &&
             (symbol || check_is_entered(search, address, start)))
        search_add_entry(search, start, NULL);
}

void search_instruction_at(struct search *search, uint64_t address)
{
    struct binary *binary = search->binary;
    uint64_t start;
    if (!find_code_around(search, address, &start) ||
        !binary_check_site(binary, address, &search->failure))
        return;
    struct function_copy *copy = innermost_copy_at(binary, address);
    struct symbol *symbol = symbol_covering(binary, binary_symbols(binary), address);
    const char *name = copy     ? source_shown_name(binary, copy)
                       : symbol ? symbol_source_name(binary, symbol)
                                : "";
    struct found_point *found = search_add(search, POINT_STATEMENT, address, copy, name);
    if (!copy)
        found->point.entry = start;
    if (!binary_line_at(binary, address, &found->file, &found->line))
        found->file = NULL;
}
