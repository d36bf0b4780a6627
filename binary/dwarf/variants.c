/* Tells variants apart by their mangled names, and where gcc's DWARF has only one name for them
   all, by the place in the source that it gives to the forwarding call. */
#include "binary/dwarf/variants.h"

#include "binary/dwarf/lines.h"

#include <dwarf.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

const char *name_part_suffix(const char *name)
{
    static const char *const words[] = {".cold", ".__part", ".eh"};
    for (const char *at = name_copy_suffix(name); *at; at = strchrnul(at + 1, '.'))
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (strncmp(at, words[i], strlen(words[i])) == 0)
                return at;
    return NULL;
}

/* These two read a number with the underscore after it, and the offsets of one pointer. They return
   what follows, or NULL. */
static const char *read_number(const char *at, int64_t *number)
{
    char *end;
    uint64_t size = strtoull(at + (*at == 'n'), &end, 10);
    *number = *at == 'n' ? -size : size;
    return *end == '_' ? end + 1 : NULL;
}

static const char *read_offsets(const char *at, struct this_adjustment *adjustment)
{
    const char *end = *at == 'h' || *at == 'v' ? read_number(at + 1, &adjustment->fixed) : NULL;
    return end && *at == 'v' ? read_number(end, &adjustment->in_table) : end;
}

const char *thunk_target(const char *name, struct this_adjustment *adjustment)
{
    struct this_adjustment unused = {0};
    if (strncmp(name, "_ZT", strlen("_ZT")) != 0)
        return NULL;
    name += strlen("_ZT");
    bool is_covariant = *name == 'c';
    name = read_offsets(name + is_covariant, adjustment ?: &unused);
    return name && is_covariant ? read_offsets(name, &unused) : name;
}

/* It differs between the variants of a constructor or a destructor, and is 0 for other names. */
static int structor_kind(const char *encoding, size_t length)
{
    char *name = memory_format("_Z%.*s", (int)length, encoding);
    int kind = (int)is_gnu_v3_mangled_ctor(name) ?: (int)is_gnu_v3_mangled_dtor(name);
    free(name);
    return kind;
}

/* The order is that of the digits: the deleting destructor D0, the complete object's C1 or D1, the
   base object's C2 or D2, and gcc's unified C4 or D4. */
bool variant_precedes(const char *earlier, const char *later)
{
    size_t length = strlen(earlier), same = 0;
    /* Under clang's control-flow integrity, the plain name is that of a jump to the function. */
    if (strncmp(earlier, later, length) == 0 && strcmp(later + length, ".cfi") == 0)
        return true;
    if (strncmp(earlier, "_Z", 2) != 0 || strncmp(later, "_Z", 2) != 0)
        return false;
    bool is_thunk = thunk_target(earlier, NULL);
    const char *first = thunk_target(earlier, NULL) ?: earlier + 2;
    const char *second = thunk_target(later, NULL) ?: later + 2;
    length = strcspn(first, ".");
    if (length != strcspn(second, "."))
        return false;
    while (same < length && first[same] == second[same])
        same++;
    if (same == length)
        return is_thunk;
    return first[same] < second[same] &&
           memcmp(first + same + 1, second + same + 1, length - same - 1) == 0 &&
           structor_kind(first, length) != structor_kind(second, length);
}

/* A library calls even its own functions as imports, since another file may override them. */
static void read_own_imports(struct binary *binary, struct function_index *index)
{
    import_list imports = {0};
    struct table exports = {0};
    binary_plt_stubs(binary, &imports);
    binary_got_calls(binary, &imports);
    VECTOR_EACH (symbol, &binary_own_symbols(binary)->symbols)
        if (symbol->code && symbol->exported)
            *table_slot(&exports, symbol->name) = symbol;
    VECTOR_EACH (import, &imports)
        *table_slot_bytes(&index->own_imports, &import->start, sizeof import->start) =
            table_get(&exports, import->name);
    index->read_own_imports = true;
    table_release(&exports);
    VECTOR_RELEASE(&imports);
}

uint64_t variant_destination(struct binary *binary, const struct instruction *instruction)
{
    uint64_t direct = instruction_destination(instruction), way = direct ?: instruction->address;
    if (binary_is_executable(binary) || (!direct && instruction->flow != FLOW_INDIRECT_CALL &&
                                         instruction->flow != FLOW_INDIRECT_JUMP))
        return direct;
    struct function_index *index = binary_functions(binary);
    if (!index->read_own_imports)
        read_own_imports(binary, index);
    const struct symbol *own = table_get_bytes(&index->own_imports, &way, sizeof way);
    return own ? own->address : direct;
}

static uintptr_t place_of(uint64_t line, uint64_t column)
{
    return line << 32 | column;
}

uintptr_t copy_call_place(struct function_copy *copy)
{
    return place_of(die_number(&copy->die, DW_AT_call_line),
                    die_number(&copy->die, DW_AT_call_column));
}

uintptr_t copy_place_at(struct binary *binary, const struct function_copy *copy, uint64_t address)
{
    struct line_reader reader;
    size_t next = line_reader_open(&reader, &binary->units.items[copy->unit])
                      ? line_reader_seek(&reader, address + 1)
                      : 0;
    struct line_row row = next ? line_reader_row(&reader, next - 1) : (struct line_row){0};
    return place_of(row.line, row.column);
}

static uintptr_t place_of_first_call(struct binary *binary, struct function_copy *machine)
{
    uint64_t start, end;
    if (machine + 1 < machine_function_end(binary, machine))
        return copy_call_place(machine + 1);
    if (binary_code_around(binary, copy_entry(binary, machine), &start, &end))
        INSTRUCTION_EACH (each, binary, start, end)
            if (instruction_is_call(&each))
                return copy_place_at(binary, machine, each.address);
    return 0;
}

/* gcc forwards at a destructor's closing brace. The deleting variant shows where that is, since it
   makes no call anywhere else. */
static uintptr_t closing_brace(struct binary *binary, struct function_copy *destructor)
{
    struct function_index *index = binary->functions;
    if (!index->read_deleters)
        VECTOR_EACH (symbol, &binary_symbols(binary)->symbols) {
            const char *end = strstr(symbol->name, "D0Ev");
            struct function_copy *machine =
                end && !end[strlen("D0Ev")] && !thunk_target(symbol->name, NULL)
                    ? machine_function_at(binary, symbol->address)
                    : NULL;
            if (machine)
                *table_slot(&index->deleters, source_shown_name(binary, machine)) = machine;
        }
    index->read_deleters = true;
    struct function_copy *deleter =
        table_get(&index->deleters, source_shown_name(binary, destructor));
    return deleter ? place_of_first_call(binary, deleter) : 0;
}

static bool is_destructor(const struct function_copy *copy)
{
    return *copy->source->name == '~';
}

static bool names_precede(const char *earlier, const char *later)
{
    return earlier && later && variant_precedes(earlier, later);
}

static uintptr_t place_of_declaration(struct function_copy *copy)
{
    return place_of(die_number(&copy->die, DW_AT_decl_line),
                    die_number(&copy->die, DW_AT_decl_column));
}

static bool is_method(struct function_copy *copy)
{
    return dwarf_hasattr_integrate(&copy->die, DW_AT_object_pointer);
}

static unsigned count_hidden_parameters(const struct function_copy *copy)
{
    Dwarf_Attribute attribute;
    Dwarf_Die declaration = copy->source->origin, child;
    unsigned count = 0;
    dwarf_formref_die(dwarf_attr(&declaration, DW_AT_specification, &attribute), &declaration);
    for (int end = dwarf_child(&declaration, &child); !end; end = dwarf_siblingof(&child, &child))
        count +=
            dwarf_tag(&child) == DW_TAG_formal_parameter && dwarf_hasattr(&child, DW_AT_artificial);
    return count;
}

/* Whether a call at `place` forwards, for want of linkage names that say so. Of gcc's variants, a
   later one is told more about virtual bases, in hidden parameters. */
static bool seems_to_forward(struct binary *binary, struct function_copy *caller,
                             struct function_copy *callee, uintptr_t place)
{
    return strcmp(caller->source->name, callee->source->name) == 0 && is_method(caller) &&
           strcmp(source_shown_name(binary, caller), source_shown_name(binary, callee)) == 0 &&
           ((is_destructor(caller) && place && place == closing_brace(binary, caller)) ||
            (place_of_declaration(caller) == place_of_declaration(callee) &&
             count_hidden_parameters(caller) < count_hidden_parameters(callee)));
}

bool copy_is_forwarded_to(struct binary *binary, struct function_copy *copy)
{
    struct function_copy *parent = &binary->functions->copies.items[copy->parent];
    return names_precede(parent->source->linkage_name, copy->source->linkage_name) ||
           seems_to_forward(binary, parent, copy, copy_call_place(copy));
}

static bool is_forwarding_call(struct binary *binary, struct function_copy *copy,
                               const struct instruction *call)
{
    uint64_t destination = variant_destination(binary, call);
    struct function_copy *callee = machine_function_at(binary, destination);
    if (!callee || copy_entry(binary, callee) != destination ||
        strcmp(callee->source->name, copy->source->name) != 0)
        return false;
    struct function_copy *caller = innermost_copy_at(binary, call->address);
    if (!caller || caller < copy)
        return false;
    bool is_forwarding =
        seems_to_forward(binary, caller, callee, copy_place_at(binary, caller, call->address));
    SYMBOL_EACH_AT (symbol, binary_symbols(binary), destination) {
        if (strstr(name_copy_suffix(symbol->name), ".part"))
            return false;
        is_forwarding |= names_precede(caller->source->linkage_name, symbol->name);
    }
    while (is_forwarding && caller > copy && copy_is_forwarded_to(binary, caller))
        caller = &binary->functions->copies.items[caller->parent];
    return is_forwarding && caller == copy;
}

static bool forwards(struct binary *binary, struct function_copy *copy)
{
    const char *name = copy->source->linkage_name;
    Dwarf_Addr base, start, end;
    /* Of constructors, only these two variants have a later one. */
    if (!is_destructor(copy) &&
        !(name ? strstr(name, "C1") || strstr(name, "C2") : is_method(copy)))
        return false;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&copy->die, at, &base, &start, &end)) > 0;)
        INSTRUCTION_EACH (each, binary, start, end)
            if (each.flow != FLOW_NEXT && is_forwarding_call(binary, copy, &each))
                return true;
    return false;
}

bool copy_starts_call(struct binary *binary, struct function_copy *copy)
{
    return !copy_is_continuation(binary, copy) && !forwards(binary, copy);
}
