/* The catalog's index, which catalog.c builds and catalog_search.c reads. */
#ifndef PTAP_BINARY_DWARF_CATALOG_INDEX_H
#define PTAP_BINARY_DWARF_CATALOG_INDEX_H

#include "binary/dwarf/catalog.h"
#include "support/table.h"

#include <dwarf.h>

struct dwarf_unit {
    VECTOR(struct dwarf_unit *) imports;
    unsigned mark;
};

struct entry {
    struct entry *next;
    struct catalog_answer answer;
    const char *prefix; /* "ns::", or "" */
    struct dwarf_unit *unit;
};

struct entry_list {
    struct entry *first, *last;
};

struct catalog {
    struct binary *binary;
    struct arena arena;
    struct table names[2];    /* by enum catalog_space */
    struct table units;       /* by the address of their DIE, as are the next two */
    struct table definitions; /* of variables, by their declarations */
    struct table completions;
    struct table notes;
    unsigned mark;
    bool is_whole;
};

static inline bool has_value(Dwarf_Die *variable)
{
    return dwarf_hasattr(variable, DW_AT_location) || dwarf_hasattr(variable, DW_AT_const_value);
}

static inline bool is_record(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* What follows the last "::" or "." outside brackets. */
const char *catalog_last_part(const char *name);
/* Each unit is indexed once. `language` serves for one that names none. */
struct dwarf_unit *catalog_index_unit(struct catalog *catalog, Dwarf_Die *die, int language);
void catalog_index_all(struct catalog *catalog);

#endif
