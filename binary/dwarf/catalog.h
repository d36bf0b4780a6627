/* A binary's types, global variables and enumerators by name. Units are indexed as they are needed.

   A name may be qualified ("ns::name", or "package.name" in Go), or leave out any leading part if
   that is not ambiguous. */
#ifndef PTAP_BINARY_DWARF_CATALOG_H
#define PTAP_BINARY_DWARF_CATALOG_H

#include "binary/dwarf/datatype.h"
#include "support/near.h"

#include <gelf.h>

struct catalog;

struct catalog *catalog_new(struct binary *binary);
void catalog_release(struct catalog *catalog);
struct binary *catalog_binary(const struct catalog *catalog);
/* Room for something that is slow to find out about the binary: `size` bytes, zero at first. */
void *catalog_note(struct catalog *catalog, const char *key, size_t size);
struct arena *catalog_arena(struct catalog *catalog);
/* The binary's PT_TLS segment. */
bool catalog_thread_block(struct catalog *catalog, GElf_Phdr *block);

enum catalog_space {
    CATALOG_TYPES,
    CATALOG_VALUES,
};

struct catalog_query {
    enum catalog_space space;
    const char *name;  /* a type's may start with "struct", "union", "class" or "enum" */
    const char *file;  /* the end of the path of the one unit in which to look, or NULL */
    Dwarf_Die *homes;  /* the units in which to look first */
    size_t home_count; /* these alone show their statics, unless `any_static` */
    bool any_static;
    const char *within; /* the qualified name of the function that asks, or NULL */
};

struct catalog_answer {
    Dwarf_Die die;         /* a type, a variable or an enumerator */
    Dwarf_Die enumeration; /* of an enumerator */
};

/* Prefers a definition to a declaration. `failure` is left empty if there is merely no such name.
 */
bool catalog_find(struct catalog *catalog, const struct catalog_query *query,
                  struct catalog_answer *answer, struct failure *failure);
/* Offers all names that have been indexed. */
void catalog_offer(struct catalog *catalog, enum catalog_space space, struct near_names *near);

/* The definition of a record that its own unit only declares, or else the type itself. */
struct datatype catalog_complete(struct catalog *catalog, struct datatype type);
/* Turns the declaration of a variable with static storage into the DIE that has its location. */
bool catalog_define(struct catalog *catalog, Dwarf_Die *variable);

#endif
