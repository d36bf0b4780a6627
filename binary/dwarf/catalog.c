/* The index behind binary/dwarf/catalog.h: for each unqualified name, a list of the DIEs that have
   it. A partial unit (dwz) is indexed once, however many units import it. */
#include "binary/dwarf/catalog_index.h"
#include "binary/elf/state.h"

#include <string.h>

#define NESTING_MOST 32

/* Where the indexer is. */
struct position {
    struct dwarf_unit *unit;
    const char *prefix;
    int language;
    unsigned depth;
};

struct catalog *catalog_new(struct binary *binary)
{
    struct catalog *catalog = memory_allocate(sizeof *catalog);
    catalog->binary = binary;
    return catalog;
}

void catalog_release(struct catalog *catalog)
{
    table_release(&catalog->names[CATALOG_TYPES]);
    table_release(&catalog->names[CATALOG_VALUES]);
    table_release(&catalog->units);
    table_release(&catalog->definitions);
    table_release(&catalog->completions);
    table_release(&catalog->notes);
    arena_release(&catalog->arena);
    free(catalog);
}

struct binary *catalog_binary(const struct catalog *catalog)
{
    return catalog->binary;
}

void *catalog_note(struct catalog *catalog, const char *key, size_t size)
{
    void **place = table_slot(&catalog->notes, key);
    if (!*place)
        *place = arena_allocate(&catalog->arena, size);
    return *place;
}

struct arena *catalog_arena(struct catalog *catalog)
{
    return &catalog->arena;
}

bool catalog_thread_block(struct catalog *catalog, GElf_Phdr *block)
{
    return binary_program_header(catalog->binary, PT_TLS, block);
}

const char *catalog_last_part(const char *name)
{
    const char *part = name;
    if (!strpbrk(name, ":.") || strchr("*[&(", *name))
        return name;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += (strchr("<[({", *at) != NULL) - (strchr(">])}", *at) != NULL);
        if (!depth && (*at == '.' || *at == ':'))
            part = at + 1;
    }
    return part;
}

static void add_entry(struct catalog *catalog, enum catalog_space space, struct position at,
                      const char *name, struct catalog_answer answer)
{
    const char *part = at.language == DW_LANG_Go ? catalog_last_part(name) : name;
    void **place = table_slot(&catalog->names[space], part);
    if (!*place)
        *place = ARENA_NEW(&catalog->arena, struct entry_list);
    struct entry_list *list = *place;
    struct entry *entry = ARENA_NEW(&catalog->arena, struct entry);
    *entry = (struct entry){.answer = answer, .prefix = at.prefix, .unit = at.unit};
    if (part != name)
        entry->prefix = arena_copy(&catalog->arena, name, part - name);
    *(list->last ? &list->last->next : &list->first) = entry;
    list->last = entry;
}

static bool step_to_declaration(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    return (dwarf_attr(die, DW_AT_abstract_origin, &attribute) ||
            dwarf_attr(die, DW_AT_specification, &attribute)) &&
           dwarf_formref_die(&attribute, die);
}

static void add_variable(struct catalog *catalog, struct position at, Dwarf_Die *die)
{
    Dwarf_Die declaration = *die;
    unsigned steps = 0;
    for (; steps < NESTING_MOST && step_to_declaration(&declaration); steps++)
        if (has_value(die))
            *table_slot_bytes(&catalog->definitions, &declaration.addr, sizeof die->addr) =
                arena_copy(&catalog->arena, die, sizeof *die);
    const char *name = dwarf_diename(die);
    if (name && !steps)
        add_entry(catalog, CATALOG_VALUES, at, name, (struct catalog_answer){.die = *die});
}

static struct position enter(struct catalog *catalog, struct position at, const char *name)
{
    if (name)
        at.prefix = arena_format(&catalog->arena, "%s%s::", at.prefix, name);
    at.depth++;
    return at;
}

static void add_enumerators(struct catalog *catalog, struct position at, Dwarf_Die *enumeration)
{
    if (die_flag(enumeration, DW_AT_enum_class))
        at = enter(catalog, at, dwarf_diename(enumeration));
    DIE_EACH_CHILD (child, enumeration)
        if (dwarf_tag(&child) == DW_TAG_enumerator && dwarf_diename(&child))
            add_entry(catalog, CATALOG_VALUES, at, dwarf_diename(&child),
                      (struct catalog_answer){child, *enumeration});
}

static bool has_nested_names(int language)
{
    return language != DW_LANG_C && language != DW_LANG_C89 && language != DW_LANG_C99 &&
           language != DW_LANG_C11 && language != DW_LANG_Go;
}

static void index_children(struct catalog *catalog, struct position at, Dwarf_Die *parent);

static void index_type(struct catalog *catalog, struct position at, Dwarf_Die *die, int tag)
{
    const char *name = dwarf_diename(die);
    if (name)
        add_entry(catalog, CATALOG_TYPES, at, name, (struct catalog_answer){.die = *die});
    if (tag == DW_TAG_enumeration_type)
        add_enumerators(catalog, at, die);
    else if (is_record(tag) && name && has_nested_names(at.language))
        index_children(catalog, enter(catalog, at, name), die);
}

static void index_children(struct catalog *catalog, struct position at, Dwarf_Die *parent)
{
    if (at.depth > NESTING_MOST)
        return;
    DIE_EACH_CHILD (die, parent) {
        int tag = dwarf_tag(&die);
        Dwarf_Die imported;
        if (tag == DW_TAG_imported_unit && die_reference(&die, DW_AT_import, &imported)) {
            struct dwarf_unit *unit = catalog_index_unit(catalog, &imported, at.language);
            VECTOR_PUSH_IN(&catalog->arena, &at.unit->imports, unit);
        } else if (tag == DW_TAG_namespace) {
            bool is_inline = die_flag(&die, DW_AT_export_symbols);
            index_children(catalog, enter(catalog, at, is_inline ? NULL : dwarf_diename(&die)),
                           &die);
        } else if (tag == DW_TAG_variable || tag == DW_TAG_constant ||
                   (tag == DW_TAG_member && dwarf_hasattr(&die, DW_AT_declaration))) {
            add_variable(catalog, at, &die);
        } else if (is_record(tag) || tag == DW_TAG_enumeration_type || tag == DW_TAG_typedef ||
                   tag == DW_TAG_base_type) {
            index_type(catalog, at, &die, tag);
        }
    }
}

struct dwarf_unit *catalog_index_unit(struct catalog *catalog, Dwarf_Die *die, int language)
{
    void **place = table_slot_bytes(&catalog->units, &die->addr, sizeof die->addr);
    if (*place)
        return *place;
    struct dwarf_unit *unit = *place = ARENA_NEW(&catalog->arena, struct dwarf_unit);
    if (dwarf_srclang(die) > 0)
        language = dwarf_srclang(die);
    index_children(catalog, (struct position){unit, "", language, 0}, die);
    return unit;
}

void catalog_index_all(struct catalog *catalog)
{
    Dwarf *dwarf = catalog->is_whole ? NULL : binary_dwarf(catalog->binary, NULL);
    if (!dwarf)
        return;
    catalog->is_whole = true;
    size_t count;
    const Dwarf_Die *units = binary_units(catalog->binary, &count);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Die unit = units[i];
        catalog_index_unit(catalog, &unit, 0);
    }
    Dwarf_Die die;
    uint8_t kind;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, &kind, &die, NULL) == 0;)
        if (kind == DW_UT_type)
            catalog_index_unit(catalog, &die, 0);
}
