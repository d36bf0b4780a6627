/* The elaborated program: what pass 2 leaves for the emitter. Every name is bound, every value has
   its type, dead code is gone and nothing in it can make the C compiler complain. The tables mirror
   those of abi/module.h. */
#ifndef PTAP_TRANSLATOR_CORE_PROGRAM_H
#define PTAP_TRANSLATOR_CORE_PROGRAM_H

#include "abi/module.h"
#include "abi/records.h"
#include "translator/core/tree.h"

/* Some files in which a point may have sites: with its pattern, one struct ptap_pattern. */
struct opening {
    const char *files, *owner, *known;
    uint32_t scope;
};

typedef VECTOR(struct opening) opening_list;

/* A point that the runner can bind to files that pass 2 has not seen. */
struct pattern {
    const char *point; /* the first line of its request */
    opening_list openings;
    unsigned flags; /* enum ptap_pattern_flag */
    uint32_t choice, rank;
    bool is_closed;                    /* it has turned out that it cannot be bound */
    VECTOR(struct handler *) handlers; /* but for entry halves */
};

/* See translator/values/clauses.h. */
struct clause {
    const char *line, *function;
};

/* A probe point after aliases and wildcards: one struct ptap_probe. */
struct probe {
    uint32_t index;
    const char *name; /* pn() */
    struct source_span span;
    const struct point *point;        /* as its family got it */
    const struct provenance *aliases; /* through which it came, innermost first; or NULL */
    struct node *condition;           /* or NULL. It reads only globals and calls nothing. */
    struct effects condition_effects;
    bool is_movable;         /* the value of its condition is the address of its watchpoint */
    struct pattern *pattern; /* or NULL */
};

/* One struct ptap_site. Its family fills in all from `kind` to `payload`. */
struct site {
    enum ptap_site_kind kind;
    unsigned flags;
    uint32_t scope, object; /* they start as PTAP_NONE */
    uint64_t address;
    uint32_t first_range, range_count;
    int64_t parameter, spread;
    const char *point;    /* pp(), and the line of -l; it starts as the point's own text */
    const char *function; /* ppfunc(); it starts as "" */
    uint64_t semaphore;
    const char *provider, *name, *format;
    const char *remark; /* for -L, or NULL */
    void *payload;      /* the family's own */
    const char *data;   /* a constant C expression for ptap_site.data, or NULL */
    uint32_t group;     /* see values_partition() */
    struct handler *handler;
    bool never_fires;            /* it is left out of the module, and out of listings */
    bool is_model;               /* it only stands for those that will be bound */
    VECTOR(const char *) absent; /* the values of which @defined says no at a model */
};

typedef VECTOR(struct site *) site_list;

/* One C function, run by any number of sites of one probe. */
struct handler {
    uint32_t index;
    struct probe *probe;
    site_list sites;
    struct node *body;
    variable_list locals;
    /* With the reads of its own condition and of those in `affected`. */
    struct effects effects;
    struct effects own_effects; /* without them */
    /* The probes whose conditions read a global that it can change. */
    VECTOR(struct probe *) affected;
    VECTOR(struct clause) clauses;
    uint32_t slot_count;
    struct handler *serves; /* the return handler of which it is the entry half, or NULL */
    VECTOR(struct handler *) entry_halves;
    void *values;       /* translator/values/'s own */
    struct body *facts; /* the passes' own */
};

typedef VECTOR(struct handler *) handler_list;

struct program {
    variable_list globals;
    function_list functions;
    VECTOR(struct probe *) probes;
    handler_list handlers;
    site_list sites; /* in the order in which they run at one place */
    VECTOR(struct pattern *) patterns;
    VECTOR(struct ptap_object) objects;
    VECTOR(struct ptap_scope) scopes;
    VECTOR(struct ptap_range) ranges;
    VECTOR(struct ptap_kernel_part) kernel_parts;
    const char *kernel_build_id;        /* of the kernel whose debuginfo has been read, or NULL */
    VECTOR(struct embedded *) embedded; /* the top-level C of the files in use, tapsets first */
    unsigned needs;        /* enum ptap_need: of all handlers, and PTAP_NEEDS_TIMING under -t */
    uint64_t heap_reserve; /* bytes that the runtime may allocate, besides those of arrays */
    const struct translator_options *options;
    struct table indexes; /* finds equal objects and scopes */
    struct table fixed;   /* identities */
    struct arena *arena;  /* of all the above */
};

/* Each returns the index, adding the entry unless an equal one is there. Strings are copied. */
uint32_t program_object(struct program *program, const char *path, const char *identity,
                        bool executable);
uint32_t program_scope(struct program *program, int64_t pid, uint32_t executable);
/* Notes that the module is tied to the build that has this identity; and whether it is. */
void program_fix(struct program *program, const char *identity);
bool program_is_fixed(const struct program *program, const char *identity);
/* Returns the index of the first. */
uint32_t program_add_ranges(struct program *program, const struct ptap_range *ranges, size_t count);

#endif
