/* The variables that can be named at a frame's point, and their values there. */
#ifndef PTAP_BINARY_VALUES_SCOPE_H
#define PTAP_BINARY_VALUES_SCOPE_H

#include "binary/values/value.h"

enum local_kind {
    LOCAL_VARIABLE,
    LOCAL_PARAMETER,
    LOCAL_RESULT, /* in Go */
};

struct local {
    const char *name; /* NULL for a parameter that has none */
    enum local_kind kind;
    Dwarf_Die die;
    bool is_hidden;  /* by one of the same name further in */
    bool is_escaped; /* a Go variable on the heap: `die` is a pointer to it */
};

/* The innermost block's come first, and those of one block in the order of the source. */
typedef VECTOR(struct local) local_list;

local_list scope_locals(struct frame *frame);
bool scope_value(struct frame *frame, const local_list *locals, const struct local *local,
                 struct value *value);
/* At a return: the value of a LOCAL_RESULT, or with NULL that of the function's only or first. */
bool scope_result(struct frame *frame, const local_list *locals, const struct local *local,
                  struct value *value);
/* The type that scope_result() would give for NULL; void if the function returns nothing. */
struct datatype scope_result_type(struct frame *frame, const local_list *locals);
/* Adds "lines 3-7, 12" for where in the function a location list has the variable; or nothing. */
void scope_add_lines(struct frame *frame, const struct local *local, struct text *text);

/* A global variable or an enumerator; the query's `homes` and `within` are filled in. If there is
   merely no such name, the frame's failure is left empty. */
bool scope_global(struct frame *frame, struct catalog_query query, struct value *value);
bool scope_global_value(struct frame *frame, Dwarf_Die *variable, struct value *value);
/* Likewise for a type. One declared in the function, or else in its unit, is preferred. */
bool scope_type(struct frame *frame, const char *name, struct datatype *type);

/* How the frame's function was compiled. */
struct compilation {
    enum language {
        LANGUAGE_C, /* C++ too */
        LANGUAGE_RUST,
        LANGUAGE_GO,
        LANGUAGE_OTHER,
    } language;
    bool is_gcc, is_optimised;
    /* The compiler was not free to drop arguments or the result, or to pass them otherwise. */
    bool keeps_convention;
};

struct compilation scope_compilation(struct frame *frame);
/* Whether a parameter of this type is a float that arrives as a double, as it does in a function
   that is defined in the old style. */
bool scope_is_promoted(struct frame *frame, struct datatype type);

#endif
