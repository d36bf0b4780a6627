/* Finds the variables in scope. A copy of a function (inlined, cloned or made at link time) lists
   only those that it kept, in any order, so its abstract origin supplies the rest and the order. */
#include "binary/values/scope.h"

#include "binary/elf/symbols.h"
#include "binary/values/expression.h"
#include "binary/values/machine.h"

#include <ctype.h>
#include <dwarf.h>
#include <string.h>

#define NESTING_MOST 64

static bool origin_of(Dwarf_Die *die, Dwarf_Die *origin)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), origin) != NULL;
}

static Dwarf_Die first_origin(Dwarf_Die die)
{
    for (unsigned i = 0; i < NESTING_MOST && origin_of(&die, &die);)
        i++;
    return die;
}

/* gcc names a pack's members `rest#0` and so on, or names only the pack, or nothing. */
static const char *name_in_source(struct frame *frame, Dwarf_Die *block, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    if (!name && dwarf_tag(block) == DW_TAG_GNU_formal_parameter_pack)
        return dwarf_diename(block) ?: "pack";
    const char *mark = name ? strchr(name, '#') : NULL;
    if (!mark || mark == name || !isdigit((unsigned char)mark[1]))
        return name;
    /* Parameters are numbered by number_packs(); a lambda's captures come in any order. */
    return dwarf_tag(die) == DW_TAG_formal_parameter || strcmp(mark, "#0") == 0
               ? arena_copy(frame->arena, name, mark - name)
               : arena_format(frame->arena, "%.*s_%s", (int)(mark - name), name, mark + 1);
}

static void add_declared(struct frame *frame, Dwarf_Die *block, local_list *locals)
{
    DIE_EACH_CHILD (die, block) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_GNU_formal_parameter_pack)
            add_declared(frame, &die, locals);
        if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) ||
            dwarf_hasattr(&die, DW_AT_declaration))
            continue;
        struct local local = {.name = name_in_source(frame, block, &die), .die = die};
        if (tag == DW_TAG_formal_parameter)
            local.kind = die_flag(&die, DW_AT_variable_parameter) ? LOCAL_RESULT : LOCAL_PARAMETER;
        local.is_escaped = local.name && local.name[0] == '&';
        if (local.is_escaped)
            local.name++;
        if (local.name || local.kind != LOCAL_VARIABLE)
            VECTOR_PUSH_IN(frame->arena, locals, local);
    }
}

static bool has_code(Dwarf_Die *block)
{
    return dwarf_hasattr(block, DW_AT_low_pc) || dwarf_hasattr(block, DW_AT_ranges);
}

/* Removes and returns the copy of `original` from a list. */
static bool take_copy(local_list *list, struct local *original)
{
    void *wanted = first_origin(original->die).addr;
    VECTOR_EACH (local, list) {
        if (local->die.addr && first_origin(local->die).addr == wanted) {
            const char *name = original->name; /* A copy does not say that it is in a pack. */
            *original = *local;
            original->name = local->name ?: name;
            local->die.addr = NULL;
            return true;
        }
    }
    return false;
}

static void add_block(struct frame *frame, Dwarf_Die *block, local_list *locals, unsigned depth)
{
    const struct code_point *point = frame->point;
    Dwarf_Die origin = first_origin(*block);
    bool is_copy = origin.addr != block->addr;
    local_list own = {0}, abstract = {0};
    DIE_EACH_CHILD (inner, block) {
        if (dwarf_tag(&inner) != DW_TAG_lexical_block || depth == NESTING_MOST)
            continue;
        if (dwarf_haspc(&inner, point->address) > 0)
            add_block(frame, &inner, locals, depth + 1);
        else if (!has_code(&inner) && !depth && is_copy &&
                 !dwarf_hasattr(&inner, DW_AT_abstract_origin))
            add_declared(frame, &inner, &own);
    }
    add_declared(frame, block, is_copy ? &own : locals);
    if (!is_copy)
        return;
    add_declared(frame, &origin, &abstract);
    size_t inner_count = locals->count;
    VECTOR_EACH (original, &abstract) {
        local_list inner = {locals->items, inner_count, inner_count};
        if (!take_copy(&own, original))
            take_copy(&inner, original);
        VECTOR_PUSH_IN(frame->arena, locals, *original);
    }
    VECTOR_EACH (local, &own)
        VECTOR_PUSH_IN(frame->arena, locals, *local);
}

/* A Go parameter that escapes is listed again, and lives on the heap once the call has begun. */
static void hide(struct frame *frame, struct local *inner, struct local *outer)
{
    outer->is_hidden = true;
    if (outer->is_escaped && inner->kind == LOCAL_PARAMETER && !frame_is_at_entry(frame)) {
        inner->die = outer->die;
        inner->is_escaped = true;
    }
}

static bool has_name(const local_list *locals, const char *name)
{
    VECTOR_EACH (local, locals)
        if (local->die.addr && local->name && strcmp(local->name, name) == 0)
            return true;
    return false;
}

/* Parameters that share a name are a C++ pack. They become `rest`, `rest_1`, `rest_2`... */
static void number_packs(struct frame *frame, local_list *locals)
{
    const char *pack = NULL;
    unsigned number = 0;
    VECTOR_EACH (local, locals) {
        if (!local->die.addr || local->kind != LOCAL_PARAMETER || !local->name)
            continue;
        if (!pack || strcmp(pack, local->name) != 0) {
            pack = local->name;
            number = 0;
            continue;
        }
        const char *name;
        do
            name = arena_format(frame->arena, "%s_%u", pack, ++number);
        while (has_name(locals, name));
        local->name = name;
    }
}

local_list scope_locals(struct frame *frame)
{
    local_list found = {0}, locals = {0};
    add_block(frame, &frame->point->function, &found, 0);
    if (!frame->point->go)
        number_packs(frame, &found);
    VECTOR_EACH (local, &found) {
        if (!local->die.addr)
            continue;
        VECTOR_EACH (inner, &locals)
            if (local->name && inner->name && strcmp(local->name, inner->name) == 0)
                hide(frame, inner, local);
        VECTOR_PUSH_IN(frame->arena, &locals, *local);
    }
    return locals;
}

struct lines {
    VECTOR(unsigned) numbers;
    const char *file;
};

static int compare_numbers(const void *left, const void *right)
{
    unsigned first = *(const unsigned *)left, second = *(const unsigned *)right;
    return (first > second) - (first < second);
}

static bool is_available_at(struct frame *frame, Dwarf_Die *variable, uint64_t address)
{
    struct code_point point = *frame->point;
    struct frame there = *frame;
    struct value value;
    point.kind = POINT_STATEMENT;
    point.address = address;
    there.point = &point;
    return dwarf_haspc(&point.function, address) > 0 && value_of_variable(&there, variable, &value);
}

static void find_lines(struct frame *frame, Dwarf_Die *variable, struct lines *found)
{
    Dwarf_Lines *lines;
    size_t count;
    int declared = 0;
    dwarf_decl_line(variable, &declared);
    if (dwarf_getsrclines(&frame->point->unit, &lines, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr address;
        int number;
        bool is_statement;
        if (dwarf_lineaddr(line, &address) != 0 || dwarf_lineno(line, &number) != 0 ||
            dwarf_linebeginstatement(line, &is_statement) != 0 || !is_statement ||
            number < declared || address == frame->point->address ||
            !is_available_at(frame, variable, address))
            continue;
        const char *file = dwarf_linesrc(line, NULL, NULL);
        if (!found->file || (file && strcmp(file, found->file) == 0))
            VECTOR_PUSH_IN(frame->arena, &found->numbers, number);
    }
}

void scope_add_lines(struct frame *frame, const struct local *local, struct text *text)
{
    Dwarf_Die variable = local->die;
    struct lines lines = {.file = dwarf_decl_file(&variable)};
    find_lines(frame, &variable, &lines);
    VECTOR_SORT(&lines.numbers, compare_numbers);
    const unsigned *numbers = lines.numbers.items;
    size_t count = lines.numbers.count;
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && numbers[last + 1] <= numbers[last] + 1)
            last++;
        text_add(text, first ? ", " : numbers[0] == numbers[count - 1] ? "line " : "lines ");
        text_add_format(text, numbers[first] == numbers[last] ? "%u" : "%u-%u", numbers[first],
                        numbers[last]);
    }
}

bool scope_global_value(struct frame *frame, Dwarf_Die *variable, struct value *value)
{
    Dwarf_Attribute attribute;
    Dwarf_Die definition = *variable;
    bool is_defined = catalog_define(frame->catalog, &definition);
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(&definition, DW_AT_linkage_name, &attribute));
    if (!symbol)
        symbol = dwarf_diename(&definition);

    /* An executable has its own copy of each variable of a library that it uses. */
    const struct term *address = NULL;
    if (symbol && die_flag(&definition, DW_AT_external)) {
        if (!is_defined || !binary_is_executable(catalog_binary(frame->catalog)))
            address = machine_bound_address(frame, symbol);
        if (!address && !is_defined)
            address = machine_symbol_address(frame, symbol);
    }
    uint64_t size;
    if (!address && symbol && !dwarf_hasattr(&definition, DW_AT_location) &&
        !dwarf_hasattr_integrate(&definition, DW_AT_const_value) &&
        datatype_size(datatype_of(&definition), &size))
        address = machine_unplaced_address(frame, symbol, size);
    if (!address)
        return value_of_variable(frame, &definition, value);
    *value = value_in_memory(frame, datatype_of(&definition), address);
    value->is_whole = true;
    return true;
}

/* After link-time optimisation the unit with the code is not the one with the declarations. */
static size_t find_homes(struct frame *frame, Dwarf_Die homes[2])
{
    if (!frame->point)
        return 0;
    Dwarf_Die origin = first_origin(frame->point->function);
    homes[0] = frame->point->unit;
    return dwarf_diecu(&origin, &homes[1], NULL, NULL) ? 2 : 1;
}

static bool ask_catalog(struct frame *frame, struct catalog_query query,
                        struct catalog_answer *answer)
{
    Dwarf_Die homes[2];
    query.homes = homes;
    query.home_count = find_homes(frame, homes);
    query.within = frame->point ? frame->point->name : NULL;
    return catalog_find(frame->catalog, &query, answer, &frame->failure);
}

/* Types and enumerators that the function itself declares. */
static bool find_in_function(struct frame *frame, enum catalog_space space, const char *name,
                             struct catalog_answer *answer)
{
    if (!frame->point)
        return false;
    Dwarf_Die function = first_origin(frame->point->function);
    const char *keyword_end = strchr(name, ' ');
    name = keyword_end ? keyword_end + 1 : name;
    DIE_EACH_CHILD (die, &function) {
        int tag = dwarf_tag(&die);
        bool is_type = tag == DW_TAG_typedef || tag == DW_TAG_enumeration_type ||
                       datatype_kind((struct datatype){.die = die}) == DATATYPE_RECORD;
        answer->die = answer->enumeration = die;
        if (space == CATALOG_TYPES && is_type && dwarf_diename(&die) &&
            strcmp(dwarf_diename(&die), name) == 0)
            return true;
        if (space == CATALOG_TYPES || tag != DW_TAG_enumeration_type)
            continue;
        DIE_EACH_CHILD (enumerator, &die) {
            answer->die = enumerator;
            if (dwarf_diename(&enumerator) && strcmp(dwarf_diename(&enumerator), name) == 0)
                return true;
        }
    }
    return false;
}

bool scope_global(struct frame *frame, struct catalog_query query, struct value *value)
{
    struct catalog_answer answer;
    query.space = CATALOG_VALUES;
    if ((query.file || !find_in_function(frame, query.space, query.name, &answer)) &&
        !ask_catalog(frame, query, &answer))
        return false;
    if (dwarf_tag(&answer.die) != DW_TAG_enumerator)
        return scope_global_value(frame, &answer.die, value);
    if (!value_of_variable(frame, &answer.die, value))
        return false;
    value->type = (struct datatype){.die = answer.enumeration};
    return true;
}

bool scope_type(struct frame *frame, const char *name, struct datatype *type)
{
    struct catalog_answer answer;
    struct catalog_query query = {.space = CATALOG_TYPES, .name = name};
    if (!find_in_function(frame, CATALOG_TYPES, name, &answer) &&
        !ask_catalog(frame, query, &answer))
        return false;
    *type = (struct datatype){.die = answer.die};
    return true;
}

/* gcc records its options, of which the last -O counts. */
static bool gcc_optimises(const char *producer)
{
    const char *last = NULL;
    for (const char *option = producer; (option = strstr(option, " -O")); option++)
        last = option;
    return last && last[3] != '0';
}

static enum language language_of(Dwarf_Die *unit)
{
    switch (dwarf_srclang(unit)) {
    case DW_LANG_C:
    case DW_LANG_C89:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case DW_LANG_ObjC:
        return LANGUAGE_C;
    case DW_LANG_Rust:
        return LANGUAGE_RUST;
    case DW_LANG_Go:
        return LANGUAGE_GO;
    default:
        return LANGUAGE_OTHER;
    }
}

/* Link-time optimisation makes a function local, and its debuginfo still calls it external. */
static bool is_exported(struct code_point *point)
{
    struct symbol *symbol = symbol_starting_at(binary_symbols(point->binary), point->entry);
    return die_flag(&point->subprogram, DW_AT_external) && (!symbol || symbol->exported);
}

struct compilation scope_compilation(struct frame *frame)
{
    struct code_point *point = frame->point;
    Dwarf_Die *function = &point->subprogram;
    const char *producer = unit_producer(&point->unit);
    struct compilation compilation = {
        .language = language_of(&point->unit),
        .is_gcc = strncmp(producer, "GNU ", 4) == 0,
    };
    if (compilation.is_gcc)
        compilation.is_optimised = gcc_optimises(producer);
    else
        compilation.is_optimised = dwarf_hasattr(function, DW_AT_call_all_calls) ||
                                   dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
    uint64_t convention = DW_CC_normal;
    die_constant(function, DW_AT_calling_convention, &convention);
    compilation.keeps_convention =
        !point->clone && convention == DW_CC_normal &&
        (compilation.is_gcc || !compilation.is_optimised || is_exported(point));
    return compilation;
}

bool scope_is_promoted(struct frame *frame, struct datatype type)
{
    int language = dwarf_srclang(&frame->point->unit);
    uint64_t size;
    return datatype_kind(type) == DATATYPE_FLOAT && datatype_size(type, &size) && size == 4 &&
           (language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11) &&
           !die_flag(&frame->point->subprogram, DW_AT_prototyped);
}
