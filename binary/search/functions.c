/* Finds the entries of the functions that a name stands for, so that each call fires once: every
   inlined copy, clone, version and IFUNC implementation, but no part that a call reaches later. */
#include "binary/dwarf/frames.h"
#include "binary/dwarf/inline_entry.h"
#include "binary/dwarf/variants.h"
#include "binary/elf/loaded.h"
#include "binary/search/points.h"
#include "binary/search/statements.h"

#include <dwarf.h>
#include <fnmatch.h>
#include <string.h>

enum {
    MANY_POINTS = 10000, /* to find so many, most of the code has been read */
};

/* mold names its stubs, and LLVM the code that it has drawn out of several functions. */
static bool is_generated(const struct symbol *symbol)
{
    const char *dollar = strrchr(symbol->name, '$');
    return (dollar && (strcmp(dollar, "$plt") == 0 || strcmp(dollar, "$pltgot") == 0)) ||
           strncmp(symbol->name, "OUTLINED_FUNCTION_", strlen("OUTLINED_FUNCTION_")) == 0;
}

static bool is_function(const struct symbol *symbol)
{
    return symbol->code && !symbol->stub && (symbol->type != STT_NOTYPE || symbol->exported) &&
           !name_is_go_mark(symbol->name) && !is_generated(symbol);
}

static bool symbol_fits(struct binary *binary, struct symbol *symbol,
                        const struct name_pattern *name)
{
    if (*name->suffix && strcmp(name_copy_suffix(symbol->name), name->suffix) != 0)
        return false;
    return name_may_fit(name, symbol->name) &&
           name_fits(name, symbol_source_name(binary, symbol), symbol->name);
}

static bool declaration_fits(struct binary *binary, struct source_function *source,
                             const struct name_pattern *name)
{
    /* A linkage name that can be read has had its say about the scopes of types. */
    char *whole = source->linkage_name ? name_demangle_as(source->linkage_name, NAME_WHOLE) : NULL;
    bool fitting = false;
    /* Without one, gdb leaves parameter packs out. */
    for (int with_packs = 1; with_packs >= (whole != NULL) && !fitting; with_packs--) {
        const char *declared = source_parameters(source, with_packs, &binary->arena);
        fitting = name_fits_declaration(name, source->shown, declared, !whole) ||
                  name_fits_declaration(name, source->qualified, declared, !whole);
    }
    free(whole);
    return fitting;
}

static bool source_name_fits(struct binary *binary, struct function_copy *copy,
                             const struct name_pattern *name)
{
    struct source_function *source = copy->source;
    /* A lambda's or an operator's name says nothing of its scopes, where the word may be. */
    bool may_fit = name_may_fit(name, source->name) ||
                   (source->linkage_name ? name_may_fit(name, source->linkage_name)
                                         : strstr(source->name, "operator") != NULL);
    if (!may_fit || *name->suffix || name->is_symbol || !*source_shown_name(binary, copy))
        return false;
    const char *linker_name = source_linker_name(binary, source);
    bool is_piece = linker_name && name_is_mangled(linker_name) && *name_piece_suffix(linker_name);
    if (name_fits(name, source->shown, linker_name))
        return true;
    if (name->is_plain || is_piece || name_is_shim(source->shown) ||
        (name->glob && name->reading != READING_IMPLIED) ||
        (name->word && !strstr(source->shown, name->word) && !strstr(source->name, name->word)))
        return false;
    /* gdb names a function as the DWARF does, which is not always as its mangled name does. */
    const char *qualified = source_qualified_name(binary, source);
    return (qualified != source->shown && name_fits(name, qualified, linker_name)) ||
           (name->parameters && name->reading == READING_IMPLIED &&
            declaration_fits(binary, source, name));
}

static bool is_piece_of(struct binary *binary, struct function_copy *copy,
                        const struct name_pattern *name)
{
    const char *linker_name =
        name_may_fit(name, copy->source->linkage_name ?: copy->source->name) && !*name->suffix
            ? source_linker_name(binary, copy->source)
            : NULL;
    if (!linker_name || !name_is_mangled(linker_name) || !*name_piece_suffix(linker_name))
        return false;
    const char *shown = source_shown_name(binary, copy);
    return name_fits(name, arena_copy(&binary->arena, shown, name_piece_suffix(shown) - shown),
                     copy->source->linkage_name);
}

static void **name_slot(struct chosen_functions *chosen, const struct function_copy *copy)
{
    return table_slot_bytes(&chosen->names, &copy->source, sizeof copy->source);
}

const char *chosen_name(const struct chosen_functions *chosen, const struct function_copy *copy)
{
    return table_get_bytes(&chosen->names, &copy->source, sizeof copy->source);
}

/* The function that starts at a symbol, if the DWARF has it. An IFUNC's is only its resolver. */
static struct function_copy *copy_at_symbol(struct binary *binary, const struct symbol *symbol)
{
    struct function_copy *machine = machine_function_at(binary, symbol->address);
    return machine && symbol->type != STT_GNU_IFUNC &&
                   copy_entry(binary, machine) == symbol->address
               ? machine
               : NULL;
}

typedef VECTOR(struct symbol *) symbol_pointers;

/* The symbols of code that fit, on the heap. A search goes through the whole table only here. */
static symbol_pointers list_fitting(struct binary *binary, const struct name_pattern *name)
{
    symbol_pointers fitting = {0};
    binary_functions(binary); /* It may download symbols, so it comes first. */
    VECTOR_EACH (symbol, &binary_symbols(binary)->symbols)
        if (symbol->code && symbol_fits(binary, symbol, name))
            VECTOR_PUSH(&fitting, symbol);
    return fitting;
}

static void choose_among(struct binary *binary, const struct name_pattern *name,
                         const symbol_pointers *fitting, struct chosen_functions *chosen)
{
    TABLE_EACH (entry, &binary_functions(binary)->sources) {
        struct function_copy copy = {.source = entry->value};
        if (source_name_fits(binary, &copy, name) ||
            (chosen->with_pieces && is_piece_of(binary, &copy, name)))
            *name_slot(chosen, &copy) = (void *)copy.source->shown;
    }
    VECTOR_EACH (symbol, fitting) {
        /* A suffix asks for that one copy. */
        if (*name->suffix || !is_function(*symbol))
            continue;
        struct function_copy *copy = copy_at_symbol(binary, *symbol);
        if (copy && !chosen_name(chosen, copy))
            *name_slot(chosen, copy) = (void *)symbol_source_name(binary, *symbol);
    }
}

void choose_functions(struct search *search, const struct source_pattern *pattern,
                      struct chosen_functions *chosen)
{
    struct name_pattern *name = name_pattern_make(pattern->name, pattern->reading, search->arena);
    symbol_pointers fitting = list_fitting(search->binary, name);
    choose_among(search->binary, name, &fitting, chosen);
    VECTOR_RELEASE(&fitting);
}

struct function_search {
    struct search *search;
    const struct source_pattern *pattern;
    const struct name_pattern *name;
    symbol_pointers fitting;
    unsigned first_line; /* a function that starts above it is not the one at the pattern's line */
    struct table taken;  /* by struct taken_key */
};

/* Several functions can be inlined at one address, but only one can start there. */
struct taken_key {
    uint64_t address;
    const struct source_function *inlined;
};

static bool take(struct function_search *functions, uint64_t address,
                 const struct source_function *inlined)
{
    void **taken = table_slot_bytes(&functions->taken, &(struct taken_key){address, inlined},
                                    sizeof(struct taken_key));
    bool was_free = !*taken;
    *taken = functions;
    return was_free;
}

static bool is_implementation(struct binary *binary, uint64_t address)
{
    const struct symbol *symbol = symbol_starting_at(binary_symbols(binary), address);
    const struct frame_entry *frame = binary_frame_entry(binary, address);
    return binary_is_code(binary, address) &&
           ((symbol && is_function(symbol)) || (frame && frame->start == address));
}

static void add_from_vdso(struct function_search *functions, const char *exported, const char *name)
{
    struct search *search = functions->search;
    struct search vdso = {.binary = binary_vdso(search->binary), .arena = search->arena};
    struct binary_symbol symbol;
    if (!vdso.binary || !binary_own_symbol(vdso.binary, exported, &symbol))
        return;
    VECTOR_EACH (found, &search->points)
        if ((*found)->point.binary == vdso.binary && (*found)->site == symbol.address)
            return;
    if (search_add_entry(&vdso, symbol.address, name)) {
        vdso.points.items[0]->exported = true;
        VECTOR_PUSH_IN(search->arena, &search->points, vdso.points.items[0]);
    }
}

/* A resolver may look its implementation up in the vDSO by name, as those of older glibcs do. */
static void add_named_in_vdso(struct function_search *functions, uint64_t address, const char *name)
{
    static const char prefix[] = "__vdso_";
    size_t size;
    const char *string = (const char *)binary_bytes(functions->search->binary, address, &size);
    if (string && size >= sizeof prefix && memcmp(string, prefix, strlen(prefix)) == 0 &&
        memchr(string, 0, size))
        add_from_vdso(functions, string, name);
}

/* In newer ones the loader has looked it up, and the resolver names only the fallback. */
static void add_namesake_in_vdso(struct function_search *functions, uint64_t resolver,
                                 const char *name)
{
    SYMBOL_EACH_AT (alias, binary_symbols(functions->search->binary), resolver)
        add_from_vdso(functions, alias->name, name);
}

/* Which implementation a process chooses depends on its processor, so all are probed: those whose
   addresses the resolver takes, itself or (`depth`) in a function that it calls. */
static bool add_implementations(struct function_search *functions, uint64_t resolver,
                                const char *name, int depth)
{
    struct binary *binary = functions->search->binary;
    uint64_t start, end;
    bool found_any = false;
    if (!binary_code_around(binary, resolver, &start, &end))
        return false;
    INSTRUCTION_EACH (instruction, binary, resolver, end) {
        uint64_t address = instruction_reference(&instruction);
        if (!(instruction.flags & INSTRUCTION_ADDRESS))
            continue;
        add_named_in_vdso(functions, address, name);
        if (!is_implementation(binary, address))
            continue;
        found_any = true;
        struct found_point *found = take(functions, address, NULL)
                                        ? search_add_entry(functions->search, address, name)
                                        : NULL;
        if (found)
            found->exported = true;
    }
    if (found_any || !depth)
        return found_any;
    INSTRUCTION_EACH (instruction, binary, resolver, end)
        if (instruction_destination(&instruction) &&
            instruction_destination(&instruction) - start >= end - start)
            found_any |= add_implementations(functions, instruction_destination(&instruction), name,
                                             depth - 1);
    return found_any;
}

static void add_symbol(struct function_search *functions, struct symbol *symbol)
{
    struct search *search = functions->search;
    const char *name = symbol_source_name(search->binary, symbol);
    if (!take(functions, symbol->address, NULL))
        return;
    if (symbol->type != STT_GNU_IFUNC) {
        search_add_entry(search, symbol->address, name);
        return;
    }
    size_t before = search->points.count;
    bool names_any = add_implementations(functions, symbol->address, name, 1);
    if (search->points.count - before < 2)
        add_namesake_in_vdso(functions, symbol->address, name);
    if (!names_any && search->points.count == before)
        failure_set(&search->failure,
                    "%s is an IFUNC whose resolver names no implementation; probe those by name",
                    name);
}

static bool version_fits(const struct symbol *symbol, const struct source_pattern *pattern)
{
    bool wants_default = pattern->file[0] == '@';
    return symbol->version && !pattern->lines.count && strcmp(pattern->file, "*") != 0 &&
           !(wants_default && symbol->old_version) &&
           fnmatch(pattern->file + wants_default, symbol->version, 0) == 0;
}

static bool is_later_part(const struct symbol *symbol, bool is_named)
{
    const char *suffix = name_copy_suffix(symbol->name);
    return name_part_suffix(symbol->name) || (strstr(suffix, ".part") && !is_named);
}

static void add_symbols(struct function_search *functions, bool only_ifuncs)
{
    struct search *search = functions->search;
    const struct source_pattern *pattern = functions->pattern;
    VECTOR_EACH (member, &functions->fitting) {
        struct symbol *symbol = *member;
        bool is_exact_label =
            strcmp(symbol->name, pattern->name) == 0 && !name_is_go_mark(symbol->name);
        if ((!is_function(symbol) && !is_exact_label) ||
            (only_ifuncs && symbol->type != STT_GNU_IFUNC) ||
            (pattern->file && !version_fits(symbol, pattern)))
            continue;
        if (!is_later_part(symbol, *functions->name->suffix))
            add_symbol(functions, symbol);
        else if (*functions->name->suffix)
            failure_set(&search->failure, "%s is %s part of a function, where no call enters",
                        symbol->name, strstr(symbol->name, ".cold") ? "the cold" : "a later");
    }
}

/* Go makes a wrapper, under the same name, for calls between its two calling conventions. Some
   functions in assembly are marked as wrappers too, but have no twin. */
static bool is_wrapper(struct function_search *functions, struct function_copy *copy,
                       const struct symbol *symbol)
{
    return symbol && strstr(symbol->name, ".abi0") && dwarf_hasattr(&copy->die, DW_AT_trampoline) &&
           strcmp(symbol->name, functions->name->text) != 0 &&
           fnmatch("*.s", source_locate(functions->search->binary, copy->source)->file ?: "", 0);
}

/* gcc's variants of a constructor or destructor share their source, but not their mangled names. */
static bool is_other_variant(struct function_search *functions, struct function_copy *copy,
                             struct symbol *symbol)
{
    struct binary *binary = functions->search->binary;
    if (!symbol || !name_is_mangled(symbol->name) || !name_is_for_linker(functions->name) ||
        source_name_fits(binary, copy, functions->name))
        return false;
    SYMBOL_EACH_AT (alias, binary_symbols(binary), symbol->address)
        if (symbol_fits(binary, alias, functions->name))
            return false;
    return true;
}

bool copy_fits_place(struct search *search, struct function_copy *copy,
                     const struct source_pattern *pattern)
{
    if (!pattern->file)
        return true;
    const char *file = source_locate(search->binary, copy->source)->file;
    return file && pattern_fits_file(pattern->file, file) &&
           (!pattern->lines.count || copy_spans_lines(search, copy, pattern));
}

static bool source_fits(struct function_search *functions, struct function_copy *copy)
{
    return copy_fits_place(functions->search, copy, functions->pattern) &&
           (!functions->pattern->file || copy->source->line >= functions->first_line);
}

static void add_machine_function(struct function_search *functions, struct function_copy *copy,
                                 const char *name)
{
    struct binary *binary = functions->search->binary;
    uint64_t entry = copy_entry(binary, copy);
    struct symbol *symbol = symbol_starting_at(binary_symbols(binary), entry);
    if (!(symbol && (is_later_part(symbol, false) || is_generated(symbol))) &&
        !is_other_variant(functions, copy, symbol) && take(functions, entry, NULL) &&
        !is_wrapper(functions, copy, symbol))
        search_add_copy(functions->search, copy, name);
}

static struct found_point *add_inlined_site(struct search *search, struct function_copy *copy,
                                            const char *name, uint64_t start, uint64_t site)
{
    struct found_point *found = search_add(search, POINT_INLINE, start, copy, name);
    found->site = site;
    search_add_ranges(search, found);
    return found;
}

/* If the copy starts with a loop, its probe goes on the ways into the loop. */
static void add_inlined_start(struct search *search, struct function_copy *copy, const char *name,
                              uint64_t start)
{
    struct loop_ways ways;
    bool loops = inline_starts_with_loop(search->binary, copy, start, &ways);
    if (!loops || ways.falls_in)
        add_inlined_site(search, copy, name, start, start)->at_loop_head = loops;
    VECTOR_EACH (site, &ways.before)
        add_inlined_site(search, copy, name, start, *site);
    VECTOR_RELEASE(&ways.before);
}

/* The place of a continuation is taken too, so that its mark is not thought a duplicate's. */
static void add_inlined(struct function_search *functions, struct function_copy *copy,
                        const char *name)
{
    struct binary *binary = functions->search->binary;
    address_list starts = {0};
    if (!copy_entry(binary, copy))
        return;
    if (copy_lacks_entry(copy) && !inline_starts(binary, copy, &starts))
        functions->search->has_doubtful_copy = true;
    if (!starts.count)
        VECTOR_PUSH(&starts, copy->entry);
    VECTOR_EACH (start, &starts)
        if (take(functions, *start, copy->source) && copy_starts_call(binary, copy))
            add_inlined_start(functions->search, copy, name, *start);
    VECTOR_RELEASE(&starts);
}

/* If the DWARF's entry has no mark, a mark elsewhere may be that very entry and not a duplicate. */
static bool entry_is_marked(const struct statement_table *body, struct function_copy *copy)
{
    uint64_t entry = copy_entry(body->binary, copy);
    for (size_t i = entry ? COUNT_UP_TO(&body->statements, address, entry) : 0;
         i && body->statements.items[i - 1].address == entry; i--)
        if (body->statements.items[i - 1].line == copy->source->line)
            return true;
    return false;
}

static void add_duplicates(struct function_search *functions, struct function_copy *machine,
                           const struct chosen_functions *chosen)
{
    struct binary *binary = functions->search->binary;
    struct statement_table body;
    body_read(&body, binary, machine);
    VECTOR_EACH (mark, &body.statements) {
        struct function_copy *copy = mark->owner;
        const char *name = statement_marks_entry(&body, mark) ? chosen_name(chosen, copy) : NULL;
        if (!name || !copy_starts_call(binary, copy) || !source_fits(functions, copy) ||
            !entry_is_marked(&body, copy) ||
            (mark->address == copy_entry(binary, machine) && copy->source == machine->source) ||
            !take(functions, mark->address, copy->source))
            continue;
        add_inlined_start(functions->search, copy, name, mark->address);
    }
    VECTOR_RELEASE(&body.statements);
}

/* A line inside a lambda lies within the function around that too, but is the lambda's alone. */
static void prefer_innermost(struct function_search *functions,
                             const struct chosen_functions *chosen)
{
    const struct source_pattern *pattern = functions->pattern;
    const struct line_span *span = pattern->lines.items;
    if (pattern->lines.count != 1 || pattern->relative || span->first != span->last)
        return;
    VECTOR_EACH (copy, &functions->search->binary->functions->copies)
        if (chosen_name(chosen, copy) && source_fits(functions, copy) &&
            copy->source->line < span->first)
            functions->first_line = copy->source->line;
}

static void add_copies(struct function_search *functions)
{
    struct binary *binary = functions->search->binary;
    struct chosen_functions chosen = {0};
    choose_among(binary, functions->name, &functions->fitting, &chosen);
    prefer_innermost(functions, &chosen);
    struct function_copy *copies = binary_functions(binary)->copies.items;
    bool has_inlined = false;
    VECTOR_EACH (copy, &binary->functions->copies) {
        const char *name = chosen_name(&chosen, copy);
        bool is_wanted = name && source_fits(functions, copy);
        if (is_wanted && copy->parent == NO_COPY) {
            add_machine_function(functions, copy, name);
        } else if (is_wanted && !functions->pattern->only_calls) {
            add_inlined(functions, copy, name);
            has_inlined = true;
        }
        if (has_inlined &&
            (copy == &VECTOR_LAST(&binary->functions->copies) || copy[1].parent == NO_COPY)) {
            add_duplicates(functions, &copies[copy->machine], &chosen);
            has_inlined = false;
        }
    }
    table_release(&chosen.names);
}

/* Without debuginfo, a function whose first part was inlined everywhere has only its second. */
static void add_fragments(struct function_search *functions)
{
    VECTOR_EACH (symbol, &functions->fitting)
        if (is_function(*symbol) && !name_part_suffix((*symbol)->name))
            add_symbol(functions, *symbol);
}

void search_functions(struct search *search, const struct source_pattern *pattern)
{
    struct function_search functions = {
        .search = search,
        .pattern = pattern,
        .name = name_pattern_make(pattern->name, pattern->reading, search->arena)};
    size_t before = search->points.count;
    functions.fitting = list_fitting(search->binary, functions.name);
    add_symbols(&functions, true);
    add_copies(&functions);
    add_symbols(&functions, false);
    if (search->points.count == before && !pattern->file)
        add_fragments(&functions);
    search_settle_variants(search, before);
    if (search->points.count - before > MANY_POINTS)
        binary_drop_pages(search->binary);
    table_release(&functions.taken);
    VECTOR_RELEASE(&functions.fitting);
}

void search_offer_functions(struct binary *binary, struct near_names *near)
{
    TABLE_EACH (entry, &binary_functions(binary)->sources) {
        struct function_copy copy = {.source = entry->value};
        near_offer(near, strstr(near->wanted, "::") ? source_shown_name(binary, &copy)
                                                    : copy.source->name);
    }
    VECTOR_EACH (symbol, &binary_symbols(binary)->symbols)
        if (is_function(symbol))
            near_offer(near, symbol_source_name(binary, symbol));
}
