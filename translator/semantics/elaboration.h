/* Pass 2's state, and its steps: one file and one question each. elaborate.c has their order. */
#ifndef PTAP_TRANSLATOR_SEMANTICS_ELABORATION_H
#define PTAP_TRANSLATOR_SEMANTICS_ELABORATION_H

#include "translator/semantics/family.h"

/* Far above real use. They bound time, memory and the depth of recursion. */
enum {
    ALIAS_DEPTH_MAX = 100,
    PROBES_MAX = 200000,
    FUNCTIONS_MAX = 50000,
    OVERLOADS_MAX = 1000,
    SITES_MAX = 2000000,
    COPIED_NODES_MAX = 4000000,
    DEPENDENCIES_MAX = 4000000,
    BUCKETS_MAX = 10000,
};

typedef VECTOR(struct body *) body_list;

/* One place that needs a type. Cells that must agree are joined into a set. */
struct cell {
    struct cell *parent;
    enum type type;
    bool is_reported;                   /* as unknown */
    const struct source_span *evidence; /* for the type */
};

/* Code that the steps treat alike: a handler, a function or a probe's condition. */
struct body {
    struct node **root;        /* which is NULL in a function that is written in C */
    variable_list *locals;     /* NULL for a condition */
    struct function *function; /* or NULL */
    struct handler *handler;   /* its own, or that for which the function was copied; or NULL */
    const struct provenance *aliases;
    struct effects *effects;

    body_list callers;
    bool needs_probe; /* it has target values that mean nothing without a probe */
    bool is_waiting;  /* a `->` in it awaits a type */
    node_list prologue;
    uint32_t mark;

    body_list callees;
    uint32_t order, lowest, component; /* see calls.c */
    bool is_pure;
    bool has_sample; /* see effects.c */
    struct cell result;
};

struct variable_facts {
    struct cell value, *keys;
    const struct source_span *shape; /* where it first showed as a scalar or an array, or NULL */
    const struct source_span *histogram, *variance; /* where each was first asked for */
    size_t reads, writes;
    size_t updates;    /* compound assignments whose value is not used */
    bool is_displayed; /* at the end, because nothing reads it */
    bool is_mentioned, is_reported;
    unsigned access;                 /* while the effects of one body are gathered */
    const struct node *iterator;     /* the foreach that is being checked */
    VECTOR(struct probe *) watchers; /* whose conditions read it */
};

struct elaboration {
    struct translation *translation;
    struct arena *arena;
    struct diagnostics *diagnostics;
    struct program *program;

    struct table functions, globals; /* by name: a function_list or a variable_list */
    struct table scoped;             /* see scoped_slot() */
    struct point_tree *points;

    script_list used; /* in the order in which they were pulled in */
    handler_list derived;
    body_list reached; /* functions */
    body_list conditions;
    body_list roots;         /* functions that stay though nothing calls them */
    body_list live;          /* callees before their callers */
    variable_list displayed; /* at the end, in this order */
    size_t scripts_derived, handlers_expanded, functions_bound, functions_expanded;
    size_t unbound_count, choice_count, match_count, site_count, copied_nodes, dependencies,
        suggestions;
    uint32_t mark;
    bool overflowed;                    /* a limit was passed, and has been reported */
    VECTOR(struct node *) dereferenced; /* operands whose `detail` was relied on */
};

/* elaborate.c */
struct elaboration *elaboration_start(struct translation *translation);
void elaboration_release(struct elaboration *elaboration);
void elaborate(struct elaboration *elaboration);
/* Derives, binds and expands all that is waiting, and all that this pulls in. */
void expand_program(struct elaboration *elaboration);
void type_library(struct elaboration *elaboration);
/* A value that belongs to `owner` under `name`; valid until the next call. */
void **scoped_slot(struct elaboration *elaboration, const void *owner, const char *name);
/* Reports, once, that there are more than `limit` of `what`. */
void report_overflow(struct elaboration *elaboration, struct source_span span, int limit,
                     const char *what);
/* Counts against COPIED_NODES_MAX. */
void count_operations(struct elaboration *elaboration, size_t count, struct source_span span);
/* node_copy(), counted in that way. */
struct node *copy_code(struct elaboration *elaboration, const struct node *node);
/* Whether the user wrote it, rather than a tapset or the translator. */
bool is_users_code(const struct node *node);
/* Makes diagnostics name the aliases through which the body came. */
void enter_body(struct elaboration *elaboration, const struct body *body);

/* lookup.c: which declaration a name means. */
void index_script(struct elaboration *elaboration, struct script *script);
/* Reads and indexes the tapsets of packages that mention the word. */
void index_packages(struct elaboration *elaboration, const char *word);
void use_script(struct elaboration *elaboration, struct script *script);
struct variable *find_global(struct elaboration *elaboration, const struct body *body,
                             const char *name, struct source_span span);
/* Sets the call's callees, or reports why there is none. */
void find_callees(struct elaboration *elaboration, struct node *call);
void offer_variables(struct elaboration *elaboration, const struct body *body,
                     struct near_names *near);

/* bind.c: ties names to variables and functions, and checks what needs no types. */
void reach_function(struct elaboration *elaboration, struct function *function);
void reach_global(struct elaboration *elaboration, struct variable *global);
/* `node` is the variable. */
void refuse_local_array(struct elaboration *elaboration, const struct body *body,
                        const struct node *node);
/* Also binds each function that this reaches. `node` may be NULL. */
void bind_code(struct elaboration *elaboration, struct body *body, struct node *node);

/* point_tree.c and derive.c: from probe points to handlers with sites. */
void derive_probe(struct elaboration *elaboration, const struct probe_definition *definition);
/* Queues a handler, with a probe of its own that is made from `model`. */
struct handler *add_handler(struct elaboration *elaboration, const struct probe *model,
                            site_list sites, struct node *body);
struct handler *new_handler(struct elaboration *elaboration, struct probe *probe, site_list sites,
                            struct node *body);

/* provided.c: returns the body, with the variables that the family provides. */
struct node *provide_variables(struct elaboration *elaboration, const struct probe_family *family,
                               const struct resolution *resolution, struct node *body);

/* targets.c and details.c: target values. */
void expand_handler(struct elaboration *elaboration, struct handler *handler);
void expand_function(struct elaboration *elaboration, struct body *body);
/* Tries again the `->` that wait for a type. True if any was expanded. */
bool expand_waiting(struct elaboration *elaboration, bool last_chance);
void propagate_details(struct elaboration *elaboration);
/* NULL if it has none, or more than one. */
const struct type_detail *detail_of(const struct node *node);
void check_details(struct elaboration *elaboration);

/* calls.c: fills in `live`, and each body's callees and component. */
void find_live_bodies(struct elaboration *elaboration);
/* How many bodies from `first` on, in `live`, can call each other. */
size_t component_size(const struct elaboration *elaboration, size_t first);

/* uses.c: what code does to variables. */
enum use {
    USE_READ,
    USE_STORE,
    USE_SAMPLE,
    USE_ADD,      /* ++, --, += or -= whose value is not used */
    USE_MODIFY,   /* another compound assignment whose value is not used */
    USE_EXCHANGE, /* any of those whose value is used */
    USE_DELETE,   /* of elements */
    USE_CLEAR,    /* `delete` of the whole variable */
};
typedef void use_visitor(struct variable *variable, enum use use, struct source_span span,
                         void *data);
void each_use(struct node *node, bool is_void, use_visitor *visit, void *data);
void each_use_in_body(const struct body *body, use_visitor *visit, void *data);
enum use use_of_delete(const struct node *node);
/* The variable of a NODE_VARIABLE or of an array's NODE_INDEX; else NULL. */
struct variable *variable_of(const struct node *node);
/* Sets every `reads` and `writes` from the live bodies. */
void count_uses(struct elaboration *elaboration);
void forget_uses(struct node *node, bool is_void);
/* The value that -G gives it, or NULL. */
const char *setting_of(const struct elaboration *elaboration, const struct variable *global);
void warn_of_unassigned(struct elaboration *elaboration);

/* constants.c */
bool constant_value(const struct node *node, int64_t *value);
/* Replaces an `if`, `?:`, && or || by what its constant condition leaves. False if it has none. */
bool fold_branch(struct elaboration *elaboration, struct node **place);

/* dead_code.c. Without `fold`, only code that has no effect goes. */
void remove_dead_code(struct elaboration *elaboration, bool fold);

/* inference.c and typing.c. Inference reports conflicts; typing, what is still unknown. */
void infer_types(struct elaboration *elaboration);
void infer_body(struct elaboration *elaboration, struct body *body);
enum type cell_type(struct cell *cell);
/* True at the first call for the cell's set, so that one unknown type gets one error. */
bool cell_is_news(struct cell *cell);
void settle_variable(struct variable *variable);
void settle_types(struct elaboration *elaboration);

/* display.c: globals that are written and never read. */
void choose_displayed_globals(struct elaboration *elaboration);
void add_display_probes(struct elaboration *elaboration);

/* checks.c */
void report_problems(struct elaboration *elaboration);
void check_statements(struct elaboration *elaboration);

/* effects.c */
void find_effects(struct elaboration *elaboration);
const struct effects *whole_effects(struct elaboration *elaboration, struct body *body);
void find_affected_probes(struct elaboration *elaboration);

/* snapshots.c: checks and adapts the assembled program, under --unwind=snapshot. */
void use_snapshots(struct elaboration *elaboration);

/* late_samples.c */
void mark_late_samples(struct elaboration *elaboration);

/* assemble.c: numbers and names all that is live, in the program. */
void assemble_program(struct elaboration *elaboration);

#endif
