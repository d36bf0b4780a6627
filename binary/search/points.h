/* What the files that search for probe points share. */
#ifndef PTAP_BINARY_SEARCH_POINTS_H
#define PTAP_BINARY_SEARCH_POINTS_H

#include "binary/dwarf/functions.h"
#include "binary/elf/instruction.h"
#include "binary/search/search.h"

/* Adds a point at `address`, in `copy` if that is not NULL. */
struct found_point *search_add(struct search *search, enum point_kind kind, uint64_t address,
                               struct function_copy *copy, const char *name);
/* Whether the address is in one of the point's ranges. */
bool found_holds(const struct found_point *function, uint64_t address);
/* Gives a point the ranges of its copy. */
void search_add_ranges(struct search *search, struct found_point *found);
/* Adds the entry of a copy, or returns NULL if it has none. `name` may be NULL for its own. */
struct found_point *search_add_copy(struct search *search, struct function_copy *copy,
                                    const char *name);
/* Adds the machine function that starts at `address`, with or without debuginfo; likewise. */
struct found_point *search_add_entry(struct search *search, uint64_t address, const char *name);

/* Leaves one entry for each call, among the points from `first` on. */
void search_settle_variants(struct search *search, size_t first);

/* By source function, the name under which it fits a pattern. */
struct chosen_functions {
    struct table names;
    bool with_pieces; /* set by the caller: a coroutine's name is for its pieces too, which hold its
                         lines */
};

/* Chooses by name alone: the DWARF's, or that of any symbol at an entry. */
void choose_functions(struct search *search, const struct source_pattern *pattern,
                      struct chosen_functions *chosen);
/* NULL if it was not chosen. */
const char *chosen_name(const struct chosen_functions *chosen, const struct function_copy *copy);

/* A symbol's name without a compiler's suffix, demangled. */
const char *symbol_source_name(struct binary *binary, struct symbol *symbol);

/* Whether the function is in the pattern's file and at its lines, if it has any. */
bool copy_fits_place(struct search *search, struct function_copy *copy,
                     const struct source_pattern *pattern);
/* Whether any of the pattern's lines lies within the source of the function. */
bool copy_spans_lines(struct search *search, struct function_copy *copy,
                      const struct source_pattern *pattern);

#endif
