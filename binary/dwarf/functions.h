/* Every function that a binary's DWARF describes, and every copy of it in the code. */
#ifndef PTAP_BINARY_DWARF_FUNCTIONS_H
#define PTAP_BINARY_DWARF_FUNCTIONS_H

#include "binary/dwarf/debuginfo.h"
#include "binary/elf/state.h"

/* A function as its source has it. */
struct source_function {
    Dwarf_Die origin;
    const char *name;         /* unqualified; "" if it has none */
    const char *linkage_name; /* or NULL */
    const char *shown;        /* see source_shown_name() */
    const char *qualified;    /* see source_qualified_name() */
    const char *file;         /* see source_locate() */
    unsigned line, last_line; /* the latter is 0 until it is needed */
    bool located;
    uint64_t code; /* where a machine function of it starts, or 0 */
};

#define NO_COPY UINT32_MAX

/* A machine function is followed by the copies that are inlined in it, outer ones first. */
struct function_copy {
    struct source_function *source;
    Dwarf_Die die;
    uint64_t entry; /* see copy_entry() */
    uint32_t unit;
    uint32_t parent;  /* NO_COPY for a machine function */
    uint32_t machine; /* the machine function, which may be the copy itself */
};

struct machine_range {
    uint64_t start, end;
    uint32_t copy;
};

/* A namespace or a class. */
struct naming_scope {
    uint64_t start, end;              /* where its DIEs lie in memory */
    const char *name;                 /* qualified, up to `function` */
    struct source_function *function; /* the one in whose body it is defined, or NULL */
    Dwarf_Die *unnamed; /* the class, if it has no name, as a lambda's has not; or NULL */
};

struct function_index {
    VECTOR(struct function_copy) copies;
    VECTOR(struct machine_range) ranges;
    VECTOR(struct naming_scope) scopes;
    struct flow_graph *flow;     /* see flow_of_machine() */
    struct table sources;        /* by where the origin lies in memory */
    VECTOR(Dwarf_Die) codeless;  /* definitions that were discarded, or merged with like ones */
    struct table inlined_ranges; /* by machine function; inlined.c fills it on first use */
    /* merged.c and variants.c fill these on first use. */
    struct table merged;      /* by entry */
    struct table own_imports; /* symbols, by the address of a stub or of a call through a slot */
    struct table deleters;    /* the deleting variants of destructors, by their shown names */
    bool read_merged, read_own_imports, read_deleters;
};

/* Built at the first call, by one pass over the DWARF. It is empty if there is none. */
struct function_index *binary_functions(struct binary *binary);

/* A new record, which no copy refers to. */
struct source_function *source_of_definition(struct binary *binary, Dwarf_Die *die);

/* The machine function whose code holds `address`, or NULL. */
struct function_copy *machine_function_at(struct binary *binary, uint64_t address);
/* Just past the last copy that is inlined in a machine function. */
struct function_copy *machine_function_end(struct binary *binary, struct function_copy *machine);
/* The innermost copy whose code holds `address`, or NULL. */
struct function_copy *innermost_copy_at(struct binary *binary, uint64_t address);

/* Where a call enters the copy, or 0. */
uint64_t copy_entry(struct binary *binary, struct function_copy *copy);
/* Whether it is inlined, and the DWARF says where its code lies but not where that is entered. */
bool copy_lacks_entry(struct function_copy *copy);
/* Whether an inlined copy is only the rest of the copy around it: gcc splits a function in two,
   and may then inline the second part again; or one variant has forwarded its call to another. */
bool copy_is_continuation(struct binary *binary, struct function_copy *copy);

/* Qualified, without parameters. */
const char *source_shown_name(struct binary *binary, struct function_copy *copy);
/* The same from the DWARF's scopes, whatever its mangled name says. */
const char *source_qualified_name(struct binary *binary, struct source_function *source);
/* Its linkage name, or else the mangled name of its code's symbol, or NULL. */
const char *source_linker_name(struct binary *binary, const struct source_function *source);
/* Its parameters' types as datatype_name() spells them: "(char const*, size_t) const". */
const char *source_parameters(struct source_function *source, bool with_packs, struct arena *arena);
/* Fills `file` (which may stay NULL) and `line`. */
struct source_function *source_locate(struct binary *binary, struct source_function *source);
/* The same for any DIE. */
const char *die_declared_at(struct binary *binary, Dwarf_Die *die, unsigned *line);
/* The path that DW_AT_decl_file or DW_AT_call_file names, or NULL. */
const char *die_file(struct binary *binary, Dwarf_Die *die, unsigned name);
uint64_t die_number(Dwarf_Die *die, unsigned name);

#endif
