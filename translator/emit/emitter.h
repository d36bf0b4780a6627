/* What the files of pass 3 share. */
#ifndef PTAP_TRANSLATOR_EMIT_EMITTER_H
#define PTAP_TRANSLATOR_EMIT_EMITTER_H

#include "translator/core/program.h"
#include "translator/emit/emit.h"
#include "translator/emit/limits.h"

#define BYTES_PER_CELL 8
#define INLINED_BYTES 128 /* of stack, for each use of C that is always inlined */
#define INDEXES_MAX 2     /* for one array's slices */
#define SHARDS 64         /* PTAP_SHARDS, as the generated C asserts */

enum task_kind {
    TASK_NONE,
    TASK_THREAD,
    TASK_PROCESS,
    TASK_KINDS
};

struct global_plan {
    uint32_t group;    /* of locks, or PTAP_NONE if it needs none */
    unsigned sorts;    /* how many foreach statements sort it, which changes its order */
    bool is_walked;    /* by a foreach or a slice */
    bool is_used_last; /* by an end or error handler */
    bool is_sharded;
    bool is_collected;
    unsigned index_count, indexes[INDEXES_MAX]; /* the keys that each is given; see slices.h */
    unsigned tallied_access; /* by the handlers that are tallied, as enum access */
    enum task_kind keyed_by; /* see thread_keys.c; TASK_NONE unless its shards go by that id */
};

/* See runtime/core/locks.h. */
struct lock_group {
    uint32_t first_lock;
    bool is_sharded;
    bool has_rare_users;
    bool is_folded_last; /* it has an array that is keyed by a task, and used last */
    bool has_collectors;
    uint32_t collectors_lock; /* if it has any */
    enum task_kind keyed_by;
};

struct function_plan {
    function_list callees;
    uint64_t weight; /* about how many statements it can run without counting any */
    uint64_t frame;  /* bytes of stack, without and */
    uint64_t depth;  /* with what it calls, leaving recursion aside */
    bool counts_actions;
    bool may_exit;
    bool is_frequent; /* a frequent handler can reach it */
};

/* With what a handler can run at the same time. */
enum company {
    COMPANY_NONE,     /* begin, end and error */
    COMPANY_RARE,     /* timers, summaries, and the starts and ends of processes and threads */
    COMPANY_FREQUENT, /* events in the target's code */
};

struct loop {
    const char *step_label; /* NULL if C's `continue` will do */
    bool is_continued;
    const struct node *node;
    const char *entry; /* on which it stands, if it walks an array */
    struct loop *outer;
};

/* The C function that is being written. Its declarations are known only once its code is. */
struct c_function {
    const struct function *function; /* NULL in a handler or a condition */
    const struct effects *effects;   /* NULL in a condition */
    const variable_list *locals;
    struct text code;
    unsigned sort_flags;            /* see emit_sort() */
    unsigned depth;                 /* of indentation */
    unsigned names;                 /* temporaries and labels so far */
    unsigned strings, strings_most; /* temporary strings in use */
    unsigned cells_most;
    uint64_t other_bytes;    /* of stack */
    const char *failure;     /* the label for errors */
    struct loop *loop;       /* the innermost, or NULL */
    struct source_span line; /* of the last #line */
    uint64_t callee_depth;   /* the most stack that a callee needs */
    bool must_finish;        /* it can fail or print */
    bool spends_actions;
    bool is_frequent;
    bool is_tallied;
};

struct emitter {
    const struct program *program;
    const struct emit_options *options;
    struct limits limits;
    struct arena *arena;
    struct emitted_data *data; /* or NULL */

    struct global_plan *globals;     /* by index */
    struct function_plan *functions; /* by index */
    function_list callees_first;
    VECTOR(struct lock_group) groups;
    uint32_t lock_count;
    bool keeps_groups; /* of regular expressions */
    bool has_embedded;
    bool has_tallies;
    VECTOR(const char *) users_code; /* the embedded C that `is_scripts` */

    struct text regexes;      /* their tables */
    struct table regex_names; /* by pattern */
    size_t regex_size;
    VECTOR(const char *) coverage;             /* a line for each point */
    uint64_t handler_depth, condition_depth;   /* the most stack that one needs */
    size_t optimized[2];                       /* bytes of C so far, by `is_frequent` */
    unsigned inlined_searches, inlined_prints; /* these are slow to compile, so they are rationed */
    size_t sites_passed; /* the program lists its sites in the order of their handlers */
    struct c_function *body;
};

/* A C expression with no effects, which holds once the lines written so far have run. */
struct c_value {
    const char *text;
    bool is_string;
    bool is_stable;    /* no later code can change it */
    bool is_global;    /* a string that lies in a global */
    bool is_temporary; /* a string that its user may change */
};

/* writer.c */

const char *c_format(struct emitter *emitter, const char *format, ...) PRINTF_LIKE(2, 3);
const char *c_string(struct emitter *emitter, const char *string);
const char *c_number(struct emitter *emitter, int64_t number);
/* Text that is safe inside a comment. */
const char *c_comment(struct emitter *emitter, const char *string);
/* A line that starts with "}" or ends with "{" changes the indentation. */
void line(struct emitter *emitter, const char *format, ...) PRINTF_LIKE(2, 3);
void label(struct emitter *emitter, const char *name);
void add_line_directive(struct emitter *emitter, struct text *text, struct source_span span);
void mark_line(struct emitter *emitter, struct source_span span);
const char *new_name(struct emitter *emitter, const char *prefix);
struct c_value new_long(struct emitter *emitter, const char *initial);
/* It is in use until `strings` is set back. */
struct c_value new_string(struct emitter *emitter);
/* The place in the user's script from which `span` came; its source is NULL if there is none.
 */
struct source_span users_span(struct source_span span);
/* These write the way out, for an error that `node` has raised or is to raise. */
void check(struct emitter *emitter, const struct node *node);
void check_place(struct emitter *emitter, const char *place, const struct node *node);
void fail_if(struct emitter *emitter, const char *condition, const char *fault,
             const struct node *node);
void spend_actions(struct emitter *emitter, size_t count, const struct node *node);
/* Writes code that notes, under --coverage, that this point ran. */
void cover(struct emitter *emitter, const char *kind, const char *name, struct source_span span);

/* stack_keys.c: rewrites the trees, so it comes before all else but plan_tallies(). */
void use_stack_keys(const struct program *program);

/* survey.c, thread_keys.c and locking.c */

void survey_program(struct emitter *emitter);
/* Whether the code can call exit() or abort(). It needs the survey. */
bool may_exit(const struct emitter *emitter, struct node *code);
void find_thread_keys(struct emitter *emitter);
void plan_locks(struct emitter *emitter);
enum company handler_company(const struct handler *handler);
bool is_summary(const struct handler *handler);
/* Whether it can run after the end of the probing, as an end probe or the last summary. */
bool may_run_alone(const struct handler *handler);
/* Returns false, having written nothing, if the handler needs no lock. */
bool emit_lock(struct emitter *emitter, const struct handler *handler);
/* `is_settled` says that ptap_is_settled() holds there. */
void emit_unlock(struct emitter *emitter, const struct handler *handler, bool is_settled);
void emit_finish(struct emitter *emitter, const struct handler *handler);
typedef VECTOR(const struct lock_group *) group_list;
/* The groups whose locks the handler takes, in order. */
group_list groups_of(struct emitter *emitter, const struct handler *handler);
bool collects(const struct emitter *emitter, const struct handler *handler,
              const struct lock_group *group);

/* tallies.c */

void plan_tallies(struct emitter *emitter);
bool is_tallied(const struct emitter *emitter, const struct handler *handler);
/* Whether the handler could tell if the tallies have been settled. */
bool depends_on_tallies(const struct emitter *emitter, const struct handler *handler);

/* folding.c */

/* Whether the global has shards that are added up. */
bool is_folded(const struct global_plan *plan);
void plan_folds(struct emitter *emitter);
void emit_folds(struct emitter *emitter, const struct handler *handler);
/* At the end of a collector: notes whether it has ended the run. */
void emit_exit_note(struct emitter *emitter, const struct handler *handler);

/* expressions.c */

struct c_value emit_value(struct emitter *emitter, const struct node *node);
void emit_discarded(struct emitter *emitter, const struct node *node);
/* Evaluates from left to right. `later`, which may be NULL, is evaluated next by the caller. A
   wildcard has no text. */
struct c_value *emit_values(struct emitter *emitter, const node_list *nodes,
                            const struct node *later);
struct c_value stabilize(struct emitter *emitter, struct c_value value);
/* Applies an operator on longs, with the check that it needs. */
struct c_value emit_arithmetic(struct emitter *emitter, const struct node *node,
                               enum operator_kind operation, struct c_value left,
                               struct c_value right);
bool callees_write_globals(const struct node *call);
/* Cut to MAXSTRINGLEN. */
const char *string_literal(struct emitter *emitter, const char *string);
/* Puts the values in `cells`, for the very next call. */
void fill_cells(struct emitter *emitter, const struct c_value *values, size_t count);
const char *as_cell(struct emitter *emitter, struct c_value value);

/* variables.c */

/* The C lvalue: of a scalar, a struct ptap_map or a struct ptap_statistic. */
const char *variable_text(struct emitter *emitter, const struct variable *variable);
/* "&map, &type" */
const char *map_arguments(struct emitter *emitter, const struct variable *map);
/* A bit for each item that is not a wildcard. */
unsigned given_keys(const node_list *items);
bool is_slice(const node_list *items);
struct c_value emit_variable(struct emitter *emitter, const struct variable *variable);
void emit_store(struct emitter *emitter, const struct variable *variable, struct c_value value);
struct c_value emit_element(struct emitter *emitter, const struct node *node);
/* Each is given a NODE_VARIABLE or NODE_INDEX. A statistic is a pointer, which may be NULL. */
const struct variable *named_variable(const struct node *node);
const char *emit_statistic(struct emitter *emitter, const struct node *node);
struct c_value emit_membership(struct emitter *emitter, const struct node *node);
/* An assignment, `++` or `--`. */
struct c_value emit_change(struct emitter *emitter, const struct node *node, bool is_wanted);
void emit_delete(struct emitter *emitter, const struct node *target);

/* statistics.c */

uint32_t bucket_count(const struct histogram *histogram);
/* Whether a percentile is read from it. */
bool has_distribution(const struct variable *variable);
const char *extractor_name(enum extractor extractor, const struct variable *variable);
void fail_if_empty(struct emitter *emitter, const char *statistic, const struct node *node);
struct c_value emit_extraction(struct emitter *emitter, const struct node *node);
struct c_value emit_bucket(struct emitter *emitter, const struct node *node);

/* exports.c */

struct c_value emit_export(struct emitter *emitter, const struct node *node);
/* At the start of a summary probe: declares the metrics that its own code exports. */
void emit_metrics(struct emitter *emitter, const struct handler *handler);

/* printing.c, regexes.c, calls.c, statements.c */

struct c_value emit_print(struct emitter *emitter, const struct node *node);
struct c_value emit_match(struct emitter *emitter, const struct node *node);
struct c_value emit_call(struct emitter *emitter, const struct node *node);
/* A statement, whose own statements count as actions if `always` or the user set the limit. */
void emit_counted(struct emitter *emitter, const struct node *node, bool always);

/* embedded.c */

struct c_value emit_embedded_value(struct emitter *emitter, const struct node *node);
void emit_embedded_body(struct emitter *emitter, const struct function *function);
/* The -D macros, and the top-level C. */
void add_embedded_prelude(struct emitter *emitter, struct text *output);
void add_embedded_postlude(struct emitter *emitter, struct text *output);

/* script_c.c */

/* It comes before any other header. */
void add_script_c_header(struct emitter *emitter, struct text *output);
/* What precedes one top-level block of such code. */
void add_script_c_block(struct emitter *emitter, struct text *output,
                        const struct embedded *embedded);

/* bodies.c, globals.c, tables.c */

/* Every function, condition and handler. */
void add_bodies(struct emitter *emitter, struct text *output);
void add_globals(struct emitter *emitter, struct text *output);
uint64_t heap_size(const struct emitter *emitter);
/* Whether -G and live control can reach the global. */
bool is_settable(const struct variable *global);
void add_description(struct emitter *emitter, struct text *output, uint64_t stack_size);
/* `rows` is released. */
void add_table(struct text *output, const char *type, const char *name, struct text *rows);
const char *kind_text(struct emitter *emitter, enum ptap_site_kind kind);

/* patterns.c: adds the tables, and returns the lines of struct ptap_module that refer to them. */
const char *add_patterns(struct emitter *emitter, struct text *output);

#endif
