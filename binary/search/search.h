/* Finds the places in a binary that a probe point names. */
#ifndef PTAP_BINARY_SEARCH_SEARCH_H
#define PTAP_BINARY_SEARCH_SEARCH_H

#include "abi/module.h"
#include "binary/dwarf/point.h"
#include "binary/search/name_pattern.h"
#include "support/near.h"
#include "support/table.h"
#include "support/vector.h"

struct line_span {
    unsigned first, last;
};

/* "name@file:line" */
struct source_pattern {
    const char *name;
    enum name_reading reading;      /* of the name; never set by the parser */
    const char *file;               /* or NULL. It may also be the version of a symbol. */
    VECTOR(struct line_span) lines; /* none if it has no such part */
    bool only_calls; /* inlined copies need not be looked for; never set by the parser */
    bool relative;   /* "+N": from the line of the function's declaration */
};

bool source_pattern_parse(const char *text, struct source_pattern *pattern, struct arena *arena,
                          struct failure *failure);
/* For the name of a file, a label or a marker. Functions have name_has_wildcard(). */
bool pattern_has_wildcard(const char *pattern);
/* It may leave out leading folders. */
bool pattern_fits_file(const char *pattern, const char *path);

struct found_point {
    struct code_point point;
    uint64_t site;                    /* where to patch; nearly always the point's address */
    VECTOR(struct ptap_range) ranges; /* the code of a POINT_ENTRY's function */
    const char *file;                 /* of the function, line or label; or NULL */
    unsigned line;
    const char *label;
    bool exported;
    bool at_call; /* `site` is a call instruction that leads to the function */
    bool at_jump; /* `site` is a jump to the function, from the end of another */
    uint64_t jump_end;
    bool at_loop_head;          /* jumps to `site` only go round a loop, and are not to fire */
    bool fragment;              /* a part split off a function, which some calls never reach */
    struct function_copy *copy; /* or NULL */
    const struct found_point *borrows_from; /* `site` starts a thunk, and `point` is this one's */
};

/* Set `binary` and `arena`, in which all that is found will live. */
struct search {
    struct binary *binary;
    struct arena *arena;
    VECTOR(struct found_point *) points;
    bool has_doubtful_copy; /* an inlined one that calls may enter at more places than were found */
    const char *doubtful_import; /* one of which some calls cannot be told from those of another */
    struct failure failure;      /* why nothing was found, if there is more to say than that */
};

/* Each of these adds to `points`. */

/* The entry of every copy of the functions, inlined ones too. */
void search_functions(struct search *search, const struct source_pattern *pattern);
/* The machine function that holds `address`. */
void search_function_at(struct search *search, uint64_t address);
/* With `nearest`, a line that has no code stands for the closest one that has. */
void search_statements(struct search *search, const struct source_pattern *pattern, bool nearest);
void search_instruction_at(struct search *search, uint64_t address);
void search_labels(struct search *search, const struct source_pattern *pattern, const char *label);
void search_imports(struct search *search, const struct source_pattern *pattern);
/* The functions named `callee` that `caller` calls directly, or through fewer than `depth` others.
 */
void search_callees(struct search *search, const struct found_point *caller, const char *callee,
                    unsigned depth);

/* After a search for functions: by name, why a function's code is not entered as often as its
   source is called. It also names those that are inlined everywhere. */
void search_inexact(struct search *search, const struct source_pattern *pattern,
                    struct table *reasons);
/* Names the functions with which the point's own has been merged; or NULL. */
const char *search_merged_with(struct search *search, const struct found_point *found);

/* Offers the name of every function. */
void search_offer_functions(struct binary *binary, struct near_names *near);

#endif
