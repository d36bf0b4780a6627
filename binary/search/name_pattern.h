/* Whether a function's name fits what a probe point asks for.

   The same text can be read in several ways: "put(char*)" is one function's name, or has left out
   its scopes, or ends in a wildcard. The *readings* are tried from the closest to the loosest, and
   the first that finds something is the one that is meant:

       NAME_EACH_READING (reading, text)
           if (found_something(name_pattern_make(text, reading, arena)))
               break; */
#ifndef PTAP_BINARY_SEARCH_NAME_PATTERN_H
#define PTAP_BINARY_SEARCH_NAME_PATTERN_H

#include "support/arena.h"

#include <stdbool.h>

enum name_reading {
    READING_WILD,    /* as READING_PART, but a * or a [ is a wildcard even where a name has one */
    READING_IMPLIED, /* it leaves out what source code may, or names a trait's method by its type */
    READING_PART,    /* it leaves out leading scopes or template arguments */
    READING_WHOLE,   /* it is the whole name, in any spelling */
    READING_VERBATIM, /* it is just what a demangler or the debuginfo says */
};

/* False if the reading can find nothing that the others do not. */
bool name_has_reading(const char *text, enum name_reading reading);

#define NAME_EACH_READING(reading, text)                                                           \
    for (int(reading) = READING_VERBATIM; (reading) >= READING_WILD; (reading)--)                  \
        if (name_has_reading(text, reading))

bool name_has_wildcard(const char *text, enum name_reading reading);

struct name_pattern {
    const char *given;
    enum name_reading reading;
    const char *text;   /* without a leading "::" or "=", and without `suffix` */
    const char *suffix; /* of the one copy of a function that it names, such as ".part.0"; or "" */
    const char *path, *parameters; /* its spelling; the latter may be NULL */
    const char *glob, *spelt_glob; /* both are for fnmatch(); NULL if it has no wildcard */
    const char *word;              /* every name that fits has this in it; or NULL */
    size_t literal_length;         /* of the start of `text` that has no wildcard */
    bool word_is_mangled;          /* so does every mangled name that fits */
    bool is_plain;                 /* it is one word, perhaps with wildcards */
    bool is_anchored;              /* "::f" leaves out no scope */
    bool is_symbol;                /* "=f" is for the linker's names alone */
};

struct name_pattern *name_pattern_make(const char *text, enum name_reading reading,
                                       struct arena *arena);
/* Whether it is "=f", or a mangled C++ name. */
bool name_is_for_linker(const struct name_pattern *pattern);
/* A quick test that needs no demangling: false if the function with this linker's name, or this
   unqualified name, cannot fit. */
bool name_may_fit(const struct name_pattern *pattern, const char *name);
/* `shown` is demangled and qualified, and has no suffix. `linker_name` may be NULL. */
bool name_fits(const struct name_pattern *pattern, const char *shown, const char *linker_name);
/* For a pattern with parameters, which are compared with the `declared` ones: those in the DWARF,
   whose types keep their typedefs and lack their scopes. With `by_any_scope`, the pattern's may
   have scopes all the same. */
bool name_fits_declaration(const struct name_pattern *pattern, const char *name,
                           const char *declared, bool by_any_scope);

#endif
