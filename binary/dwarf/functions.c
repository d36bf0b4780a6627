/* Builds the index of functions and their copies. Names are demangled, and files and lines are
   read, only for those that someone asks about. */
#include "binary/dwarf/functions.h"

#include "binary/dwarf/datatype.h"
#include "binary/dwarf/flow.h"
#include "binary/dwarf/inline_entry.h"
#include "binary/dwarf/lines.h"
#include "binary/dwarf/point.h"
#include "binary/dwarf/source_path.h"
#include "binary/dwarf/variants.h"
#include "binary/elf/state.h"
#include "support/order.h"
#include "support/text.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_ORIGIN_CHAIN = 8,
    DEEPEST_NESTING = 512,
};

static const char unnamed_class[] = "{unnamed}";

struct walk {
    struct binary *binary;
    struct function_index *index;
    uint32_t unit;
    struct table starts;              /* of machine functions */
    struct source_function *function; /* whose local classes are being walked, or NULL */
    bool has_methods;                 /* In C no type holds a function, so types are passed over. */
};

static const char *die_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

uint64_t die_number(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : 0;
}

static Dwarf_Die follow(Dwarf_Die die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die next;
    for (int i = 0;
         i < LONGEST_ORIGIN_CHAIN && dwarf_formref_die(dwarf_attr(&die, name, &attribute), &next);
         i++)
        die = next;
    return die;
}

struct source_function *source_of_definition(struct binary *binary, Dwarf_Die *die)
{
    struct source_function *source = ARENA_NEW(&binary->arena, struct source_function);
    Dwarf_Die origin = source->origin = follow(*die, DW_AT_abstract_origin);
    source->name = die_string(&origin, DW_AT_name) ?: "";
    source->linkage_name =
        die_string(&origin, DW_AT_linkage_name) ?: die_string(&origin, DW_AT_MIPS_linkage_name);
    return source;
}

static struct source_function *source_of(struct walk *walk, Dwarf_Die *die)
{
    Dwarf_Die origin = follow(*die, DW_AT_abstract_origin);
    void **known = table_slot_bytes(&walk->index->sources, &origin.addr, sizeof origin.addr);
    if (!*known)
        *known = source_of_definition(walk->binary, &origin);
    return *known;
}

static uint32_t add_copy(struct walk *walk, Dwarf_Die *die, uint32_t parent)
{
    uint32_t number = walk->index->copies.count;
    uint32_t machine = parent == NO_COPY ? number : walk->index->copies.items[parent].machine;
    VECTOR_PUSH(&walk->index->copies, {source_of(walk, die), *die, 0, walk->unit, parent, machine});
    return number;
}

/* False for a declaration, an abstract instance, and a function that the linker discarded. Also for
   a repeat: each unit that uses a C++ inline function may describe the one copy that was kept. */
static bool add_machine_ranges(struct walk *walk, Dwarf_Die *die)
{
    if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
        return false;
    size_t before = walk->index->ranges.count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start < end && binary_is_code(walk->binary, start))
            VECTOR_PUSH(&walk->index->ranges, {start, end, walk->index->copies.count});
    if (walk->index->ranges.count == before)
        return false;
    void **known =
        table_slot_bytes(&walk->starts, &walk->index->ranges.items[before].start, sizeof start);
    if (*known)
        walk->index->ranges.count = before;
    *known = walk;
    return walk->index->ranges.count > before;
}

typedef VECTOR(Dwarf_Die) die_list;

/* Adds the copies that are inlined under `die`. What is defined there, such as a nested function or
   a lambda's class, is put off, so that a machine function's copies stay together. */
static void walk_body(struct walk *walk, Dwarf_Die *die, uint32_t parent, die_list *put_off,
                      int depth)
{
    Dwarf_Die child;
    if (depth > DEEPEST_NESTING || dwarf_child(die, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && parent != NO_COPY)
            walk_body(walk, &child, add_copy(walk, &child, parent), put_off, depth + 1);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                 tag == DW_TAG_catch_block)
            walk_body(walk, &child, parent, put_off, depth + 1);
        else if (tag == DW_TAG_subprogram || tag == DW_TAG_structure_type ||
                 tag == DW_TAG_class_type)
            VECTOR_PUSH(put_off, child);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static void walk_definition(struct walk *walk, Dwarf_Die *die, const char *scope, int depth);

static void walk_function(struct walk *walk, Dwarf_Die *die, int depth)
{
    uint32_t copy = add_machine_ranges(walk, die) ? add_copy(walk, die, NO_COPY) : NO_COPY;
    if (copy != NO_COPY)
        VECTOR_LAST(&walk->index->copies).source->code = VECTOR_LAST(&walk->index->ranges).start;
    else if (dwarf_hasattr(die, DW_AT_declaration))
        return;
    else if (!dwarf_hasattr(die, DW_AT_inline))
        VECTOR_PUSH(&walk->index->codeless, *die);
    die_list put_off = {0};
    walk_body(walk, die, copy, &put_off, depth + 1);
    struct source_function *outer = walk->function;
    if (put_off.count && walk->has_methods)
        walk->function = source_of_definition(walk->binary, die);
    VECTOR_EACH (definition, &put_off)
        walk_definition(walk, definition, NULL, depth + 1);
    walk->function = outer;
    VECTOR_RELEASE(&put_off);
}

static void walk_scope(struct walk *walk, Dwarf_Die *die, const char *scope, int depth)
{
    Dwarf_Die child;
    if (dwarf_child(die, &child) != 0)
        return;
    uint64_t last;
    do {
        last = (uintptr_t)child.addr;
        walk_definition(walk, &child, scope, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
    if (!scope)
        return;
    bool is_unnamed = dwarf_tag(die) != DW_TAG_namespace && !dwarf_hasattr(die, DW_AT_name);
    VECTOR_PUSH(&walk->index->scopes,
                {(uintptr_t)die->addr, last + 1, scope, walk->function,
                 is_unnamed ? arena_copy(&walk->binary->arena, die, sizeof *die) : NULL});
}

static void walk_definition(struct walk *walk, Dwarf_Die *die, const char *scope, int depth)
{
    int tag = depth > DEEPEST_NESTING ? 0 : dwarf_tag(die);
    bool is_type = tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                   tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
    if (tag == DW_TAG_subprogram) {
        walk_function(walk, die, depth);
    } else if ((tag == DW_TAG_namespace || tag == DW_TAG_module ||
                (is_type && walk->has_methods)) &&
               dwarf_haschildren(die) > 0) {
        const char *name = dwarf_diename(die) ?: is_type ? unnamed_class : "(anonymous namespace)";
        if (scope)
            name = arena_format(&walk->binary->arena, "%s::%s", scope, name);
        walk_scope(walk, die, name, depth);
    }
}

static bool has_methods(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language != DW_LANG_C && language != DW_LANG_C89 && language != DW_LANG_C99 &&
           language != DW_LANG_C11 && language != DW_LANG_Go;
}

static void function_index_release(struct function_index *index)
{
    VECTOR_RELEASE(&index->copies);
    VECTOR_RELEASE(&index->ranges);
    VECTOR_RELEASE(&index->scopes);
    flow_release(index->flow);
    table_release(&index->sources);
    VECTOR_RELEASE(&index->codeless);
    table_release(&index->own_imports);
    table_release(&index->deleters);
    table_release(&index->merged);
    table_release(&index->inlined_ranges);
}

struct function_index *binary_functions(struct binary *binary)
{
    if (binary->functions)
        return binary->functions;
    struct walk walk = {.binary = binary,
                        .index = ARENA_NEW(&binary->arena, struct function_index)};
    binary->functions = walk.index;
    binary->release_functions = function_index_release;
    size_t count = 0;
    const Dwarf_Die *units = binary_dwarf(binary, NULL) ? binary_units(binary, &count) : NULL;
    for (; walk.unit < count; walk.unit++) {
        Dwarf_Die unit = units[walk.unit];
        walk.has_methods = has_methods(&unit);
        walk_scope(&walk, &unit, NULL, 0);
    }
    table_release(&walk.starts);
    VECTOR_SORT_BY_ADDRESS(&walk.index->ranges);
    VECTOR_SORT_BY_ADDRESS(&walk.index->scopes);
    return walk.index;
}

struct function_copy *machine_function_at(struct binary *binary, uint64_t address)
{
    struct function_index *index = binary_functions(binary);
    size_t count = COUNT_UP_TO(&index->ranges, start, address);
    if (!count || address >= index->ranges.items[count - 1].end)
        return NULL;
    return &index->copies.items[index->ranges.items[count - 1].copy];
}

struct function_copy *machine_function_end(struct binary *binary, struct function_copy *machine)
{
    struct function_copy *copy = machine, *last = &VECTOR_LAST(&binary->functions->copies);
    while (copy <= last && copy->machine == machine->machine)
        copy++;
    return copy;
}

static bool is_part(struct binary *binary, uint64_t address)
{
    const struct symbol *symbol = symbol_starting_at(binary_symbols(binary), address);
    return symbol && name_part_suffix(symbol->name);
}

bool copy_lacks_entry(struct function_copy *copy)
{
    return copy->parent != NO_COPY && !dwarf_hasattr(&copy->die, DW_AT_entry_pc);
}

static uint64_t find_entry(struct binary *binary, struct function_copy *copy)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr entry = 0, base, start, end;
    Dwarf_Word offset = 0;
    if (dwarf_attr(&copy->die, DW_AT_entry_pc, &attribute) &&
        dwarf_formaddr(&attribute, &entry) != 0)
        dwarf_formudata(&attribute, &offset);
    if (!entry && dwarf_hasattr(&copy->die, DW_AT_low_pc))
        dwarf_lowpc(&copy->die, &entry);
    for (ptrdiff_t at = 0; !entry && (at = dwarf_ranges(&copy->die, at, &base, &start, &end)) > 0;)
        if (copy->parent != NO_COPY || (start < end && !is_part(binary, start)))
            entry = start;
    if (entry && copy_lacks_entry(copy) && dwarf_hasattr(&copy->die, DW_AT_ranges)) {
        address_list starts = {0};
        inline_starts(binary, copy, &starts);
        entry = starts.count ? starts.items[0] : entry;
        VECTOR_RELEASE(&starts);
    }
    entry += offset;
    /* gcc can leave the entry of a copy that has no code at the very end of the function. */
    struct function_copy *machine = &binary->functions->copies.items[copy->machine];
    bool is_within = copy == machine || dwarf_haspc(&machine->die, entry) > 0;
    return is_within && binary_is_code(binary, entry) ? entry : 0;
}

uint64_t copy_entry(struct binary *binary, struct function_copy *copy)
{
    if (!copy->entry)
        copy->entry = find_entry(binary, copy);
    return copy->entry;
}

/* dwarf_decl_file() takes file 0 for no file, though DWARF 5 uses it and clang does. */
const char *die_file(struct binary *binary, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    size_t count;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, &count) != 0 || number >= count ||
        (!number && version < 5))
        return NULL;
    const char *file = dwarf_filesrc(files, number, NULL, NULL);
    return file ? binary_full_path(binary, &unit, file) : NULL;
}

/* After link-time optimisation the two numbers are those of different units. */
static bool is_called_in_own_file(struct binary *binary, Dwarf_Die *die)
{
    const char *call = die_file(binary, die, DW_AT_call_file);
    const char *declaration = die_file(binary, die, DW_AT_decl_file);
    return call && declaration && same_source_file(call, declaration);
}

static bool is_declared_at(Dwarf_Die *die, uint64_t line, uint64_t column)
{
    return line == die_number(die, DW_AT_decl_line) && column == die_number(die, DW_AT_decl_column);
}

/* gcc gives the call of the second part the place of the function's own declaration. Functions with
   like second parts may share one. A true call has that place only if one macro defines both ends.
 */
bool copy_is_continuation(struct binary *binary, struct function_copy *copy)
{
    if (copy->parent == NO_COPY)
        return false;
    if (copy_is_forwarded_to(binary, copy))
        return true;
    struct function_copy *parent = &binary->functions->copies.items[copy->parent];
    uint64_t line = die_number(&copy->die, DW_AT_call_line);
    uint64_t column = die_number(&copy->die, DW_AT_call_column);
    if (parent->source == copy->source)
        return !line || is_declared_at(&copy->die, line, column);
    return column && is_declared_at(&copy->die, line, column) &&
           is_called_in_own_file(binary, &copy->die) &&
           line != die_number(&parent->die, DW_AT_decl_line);
}

/* The innermost namespace or class in which the function is declared, or NULL. */
static const struct naming_scope *scope_of(struct binary *binary,
                                           const struct source_function *source)
{
    const struct function_index *index = binary->functions;
    Dwarf_Die declaration = follow(source->origin, DW_AT_specification), unit;
    uint64_t place = (uintptr_t)declaration.addr;
    size_t count = COUNT_UP_TO(&index->scopes, start, place);
    uint64_t unit_place =
        dwarf_diecu(&declaration, &unit, NULL, NULL) ? (uintptr_t)unit.addr : place;
    for (; count && index->scopes.items[count - 1].start > unit_place; count--)
        if (place < index->scopes.items[count - 1].end)
            return &index->scopes.items[count - 1];
    return NULL;
}

static bool is_lambda(const struct naming_scope *scope, const struct source_function *source)
{
    return scope && scope->unnamed &&
           strncmp(source->name, "operator()", strlen("operator()")) == 0;
}

/* The DWARF does not number lambdas as mangled names do, so they are told apart by their places. */
static const char *scope_name(struct binary *binary, const struct naming_scope *scope,
                              const struct source_function *member)
{
    size_t length = strlen(scope->name);
    if (!is_lambda(scope, member) || length < strlen(unnamed_class))
        return scope->name;
    return arena_format(&binary->arena, "%.*s{lambda:%" PRIu64 ":%" PRIu64 "}",
                        (int)(length - strlen(unnamed_class)), scope->name,
                        die_number(scope->unnamed, DW_AT_decl_line),
                        die_number(scope->unnamed, DW_AT_decl_column));
}

const char *source_qualified_name(struct binary *binary, struct source_function *source)
{
    if (source->qualified)
        return source->qualified;
    /* Set first, because in damaged DWARF a function can be local to itself. */
    source->qualified = source->name;
    const struct naming_scope *scope = scope_of(binary, source);
    if (!scope)
        return source->qualified;
    struct function_copy outer = {.source = scope->function};
    return source->qualified = arena_format(
               &binary->arena, "%s%s%s::%s", outer.source ? source_shown_name(binary, &outer) : "",
               outer.source ? "::" : "", scope_name(binary, scope, source), source->name);
}

const char *source_linker_name(struct binary *binary, const struct source_function *source)
{
    const char *linkage = source->linkage_name;
    const struct symbol *symbol = source->code && (!linkage || name_is_mangled(linkage))
                                      ? symbol_starting_at(binary_symbols(binary), source->code)
                                      : NULL;
    if (!symbol || !name_is_mangled(symbol->name))
        return linkage;
    /* clang describes each piece of a coroutine by itself, but with the coroutine's linkage name.
     */
    Dwarf_Die origin = source->origin;
    bool is_piece = *name_piece_suffix(symbol->name) &&
                    (dwarf_hasattr(&origin, DW_AT_low_pc) || dwarf_hasattr(&origin, DW_AT_ranges));
    return !linkage || is_piece ? symbol->name : linkage;
}

/* gcc gives a function with internal linkage no linkage name. Its scopes then name it well enough,
   unless it involves a lambda: two of those can have one name there. */
static const char *mangled_name_to_show(struct binary *binary, struct source_function *source)
{
    const char *linker_name = source_linker_name(binary, source);
    if (source->linkage_name || !linker_name || *name_piece_suffix(linker_name))
        return linker_name;
    const char *qualified = source_qualified_name(binary, source);
    return strstr(qualified, "{lambda") || strstr(qualified, "<lambda") ? linker_name : NULL;
}

const char *source_shown_name(struct binary *binary, struct function_copy *copy)
{
    struct source_function *source = copy->source;
    if (source->shown)
        return source->shown;
    const char *linker_name = mangled_name_to_show(binary, source);
    char *demangled = linker_name ? name_demangle_as(linker_name, NAME_SHOWN) : NULL;
    if (demangled)
        source->shown = arena_string(&binary->arena, demangled);
    else if (linker_name && !*source->name)
        source->shown = linker_name;
    else if (linker_name &&
             !name_is_mangled(linker_name)) /* a label, as glibc's __GI_ aliases are */
        source->shown = source->name;
    else
        source->shown = source_qualified_name(binary, source);
    free(demangled);
    return source->shown;
}

static void add_parameter(struct text *text, Dwarf_Die *die, struct arena *arena)
{
    int tag = dwarf_tag(die);
    if ((tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters) ||
        die_flag(die, DW_AT_artificial))
        return;
    text_add(text, text->length ? ", " : "");
    text_add(text, tag == DW_TAG_formal_parameter ? datatype_name(arena, datatype_of(die)) : "...");
}

const char *source_parameters(struct source_function *source, bool with_packs, struct arena *arena)
{
    struct text text = {0};
    bool is_const = false;
    DIE_EACH_CHILD (child, &source->origin) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter && die_flag(&child, DW_AT_artificial)) {
            struct datatype object = datatype_target(datatype_of(&child));
            is_const |= object.die.addr && dwarf_tag(&object.die) == DW_TAG_const_type;
        }
        add_parameter(&text, &child, arena);
        if (with_packs && dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
            DIE_EACH_CHILD (packed, &child)
                add_parameter(&text, &packed, arena);
    }
    const char *parameters =
        arena_format(arena, "(%s)%s", text_string(&text), is_const ? " const" : "");
    text_release(&text);
    return parameters;
}

const char *die_declared_at(struct binary *binary, Dwarf_Die *die, unsigned *line)
{
    *line = die_number(die, DW_AT_decl_line);
    return die_file(binary, die, DW_AT_decl_file);
}

struct source_function *source_locate(struct binary *binary, struct source_function *source)
{
    if (source->located)
        return source;
    source->file = die_declared_at(binary, &source->origin, &source->line);
    /* gcc says where a lambda's class is declared, but not where its function is. */
    const struct naming_scope *scope = source->line ? NULL : scope_of(binary, source);
    if (is_lambda(scope, source))
        source->file = die_declared_at(binary, scope->unnamed, &source->line);
    /* Go before 1.20 records no declaration, but gives its line to the stack check. */
    if (!source->line && source->code && binary_is_go(binary))
        binary_line_at(binary, source->code, &source->file, &source->line);
    source->located = true;
    return source;
}
