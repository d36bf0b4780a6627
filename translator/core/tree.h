/* The syntax tree, with the fields that elaboration fills in (marked "pass 2"). Expressions and
   statements are one kind of node with five children and a list, so that one walker serves all
   passes. Everything lives in the translation's arena. */
#ifndef PTAP_TRANSLATOR_CORE_TREE_H
#define PTAP_TRANSLATOR_CORE_TREE_H

#include "abi/rows.h"
#include "support/text.h"
#include "translator/core/diagnostics.h"
#include "translator/core/format.h"

#define KEYS_MAX 9

typedef VECTOR(struct node *) node_list;
typedef VECTOR(struct variable *) variable_list;
typedef VECTOR(struct function *) function_list;

enum type {
    TYPE_NONE, /* unknown; after pass 2: no value (a statement, a function without one) */
    TYPE_LONG,
    TYPE_STRING,
    TYPE_STATISTIC,
};

/* Each kind is listed with the fields that it uses; those in [] may be NULL. */
enum node_kind {
    NODE_NUMBER,    /* number */
    NODE_STRING,    /* string, with its escapes decoded */
    NODE_VARIABLE,  /* name, variable. A whole array only as a `base` or under NODE_DELETE. */
    NODE_INDEX,     /* base[items]; base is a NODE_VARIABLE, or a NODE_HISTOGRAM with one item */
    NODE_WILDCARD,  /* the `*` among the items of a slice: in NODE_IN, NODE_FOREACH, NODE_DELETE */
    NODE_IN,        /* [items] in base */
    NODE_UNARY,     /* operation operand */
    NODE_BINARY,    /* left operation right; a comparison takes two longs or two strings */
    NODE_ASSIGN,    /* left operation= right: OPERATOR_NONE for `=`, OPERATOR_SAMPLE for `<<<`.
                       `left` is a NODE_VARIABLE or NODE_INDEX. `<<<` has the value of `right`. */
    NODE_PREFIX,    /* ++operand (OPERATOR_ADD) or --operand (OPERATOR_SUBTRACT) */
    NODE_POSTFIX,   /* operand++ or operand-- */
    NODE_TERNARY,   /* condition ? then : otherwise */
    NODE_MATCH,     /* operand =~ string (OPERATOR_EQUAL) or !~ (OPERATOR_UNEQUAL) */
    NODE_CALL,      /* name(items), callees */
    NODE_PRINT,     /* name(items), print. A NODE_HISTOGRAM can be the only item.
                       One that does not make a string has the value 0. */
    NODE_EXTRACT,   /* extractor(operand); number is @variance's shift, and items are
                       @percentile's part and whole */
    NODE_HISTOGRAM, /* operand, histogram. Here and above, operand is a NODE_VARIABLE or _INDEX. */
    NODE_EXPORT,    /* @export_KIND(operand, ..., items), exported. It has the value 0. */
    NODE_EMBEDDED,  /* embedded, as an expression; also what @const("X") becomes */

    /* Values of the target; none is left after pass 2. The first four have a path in `items`, and
       use `address_of` and `pretty`. They may be the `left` of an assignment. */
    NODE_TARGET,      /* name, with its dollars: "$x", "$return", "$$parms" */
    NODE_AT_VAR,      /* @var(name[, module]) */
    NODE_CAST,        /* @cast(operand, name[, module]) */
    NODE_DEREFERENCE, /* operand->member: a script's value whose `detail` gives the type */
    NODE_MEMBER,      /* in a path: ->name */
    NODE_SUBSCRIPT,   /* in a path: [operand] */
    NODE_ENTRY,       /* @entry(operand) */
    NODE_UDEREF,      /* @uderef(number, operand) */
    NODE_UREGISTER,   /* @uregister(number) */
    NODE_DEFINED,     /* @defined(operand); @choose_defined(a, b) is @defined(a) ? a : b */
    NODE_PROBEWRITE,  /* @probewrite(name) */
    NODE_KERNEL_ONLY, /* name(items): @kderef, @kregister, @perf */

    NODE_BLOCK,      /* { items }; also the empty statement */
    NODE_EXPRESSION, /* operand; */
    NODE_IF,         /* if (condition) then else [otherwise] */
    NODE_FOR,        /* for ([initial]; [condition]; [step]) body, all expressions; also `while` */
    NODE_FOREACH,    /* foreach ([value] = [keys] in base[items] limit [limit]) body, and sort.
                        `keys` is a NODE_BLOCK of NODE_VARIABLEs; items is empty or a slice; base
                        is a NODE_VARIABLE or a NODE_HISTOGRAM. */
    NODE_DELETE,     /* delete operand: a NODE_VARIABLE or NODE_INDEX */
    NODE_TRY,        /* try body catch ([value]) otherwise */
    NODE_RETURN,     /* return [operand] */
    NODE_NEXT,       /* leaves a handler; in a function, goes on to the next overload */
    NODE_BREAK,
    NODE_CONTINUE,
};

enum operator_kind {
    OPERATOR_NONE,
    OPERATOR_ADD,      /* also unary */
    OPERATOR_SUBTRACT, /* also unary */
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_REMAINDER,
    OPERATOR_SHIFT_LEFT,
    OPERATOR_SHIFT_RIGHT,
    OPERATOR_SHIFT_RIGHT_UNSIGNED,
    OPERATOR_BIT_AND,
    OPERATOR_BIT_OR,
    OPERATOR_BIT_XOR,
    OPERATOR_AND,
    OPERATOR_OR,
    OPERATOR_CONCATENATE,
    OPERATOR_EQUAL,
    OPERATOR_UNEQUAL,
    OPERATOR_LESS,
    OPERATOR_LESS_EQUAL,
    OPERATOR_GREATER,
    OPERATOR_GREATER_EQUAL,
    OPERATOR_NOT,
    OPERATOR_COMPLEMENT,
    OPERATOR_SAMPLE,
};

enum extractor {
    EXTRACTOR_NONE,
    EXTRACTOR_COUNT,
    EXTRACTOR_SUM,
    EXTRACTOR_MIN,
    EXTRACTOR_MAX,
    EXTRACTOR_AVG,
    EXTRACTOR_VARIANCE,
    EXTRACTOR_PERCENTILE,
};

struct histogram {
    enum histogram_kind {
        HISTOGRAM_NONE,
        HISTOGRAM_LOG,
        HISTOGRAM_LINEAR,
    } kind;
    int64_t low, high, step; /* of a linear one */
};

struct print {
    bool to_string;              /* the sprint family */
    bool newline;                /* println, printdln */
    const struct format *format; /* printf, print_char; NULL for the others */
    const char *delimiter;       /* printd, printdln; NULL for the others */
};

struct sort {
    int direction;            /* 1 up, -1 down, 0 unsorted */
    unsigned column;          /* a key, from 1; or 0 for the value */
    enum extractor extractor; /* for a statistic's value; EXTRACTOR_NONE means the count */
    int32_t part, whole;      /* of EXTRACTOR_PERCENTILE */
};

/* The metric of a NODE_EXPORT. */
struct exported {
    enum ptap_metric_kind kind;
    const char *name, *labels, *unit, *help;
    unsigned key_count;
};

/* C text, and what the comments in it declare. */
struct embedded {
    const char *code;
    struct source_span span; /* of the "%{" */
    bool pure, guru, string, unmangled, unmodified_arguments;
    bool is_scripts;                    /* a user wrote it, in a script or a tapset; ptap did not */
    unsigned needs;                     /* pragma:needs:NAME, as enum ptap_need */
    VECTOR(const char *) reads, writes; /* pragma:read:GLOBAL, pragma:write:GLOBAL */
    variable_list globals;              /* pass 2: all that those two name */
};

/* Comments by which a function in embedded C says that it returns the stack, that its first
   argument may be a stack's key, and that it can do with a snapshot. */
#define MAKES_STACK "/* makes-stack */"
#define TAKES_STACK "/* takes-stack */"
#define SENDS_STACK "/* sends-stack */"
/* This one says that it gives the same in a sample whose thread has gone on. */
#define MAY_BE_LATE "/* may-be-late */"
/* And this, that it returns the addresses of some other stack, which never has a key. */
#define MAKES_ADDRESSES "/* makes-addresses */"

/* These say that it gives the same whenever one thread comes to one address with the same
   arguments; that it does if the thread comes by the same branch; and that it does if the same
   instruction is there. It may be called later and elsewhere, and then has the site, the address,
   the image and the thread's ids, but no other register and none of the target's memory. */
#define PER_INSTRUCTION "/* per-instruction */"
#define PER_EDGE "/* per-edge */"
#define PER_ENCODING "/* per-encoding */"

/* A type of the target that follows a long; translator/values/ defines it. */
struct type_detail;

struct node {
    enum node_kind kind;
    enum type type; /* pass 2 */
    struct source_span span;
    union {
        struct node *children[5];
        struct {
            union {
                struct node *operand, *left, *condition, *base;
            };
            union {
                struct node *right, *then, *body;
            };
            union {
                struct node *otherwise, *initial, *limit;
            };
            union {
                struct node *step, *value;
            };
            struct node *keys;
        };
    };
    node_list items;
    union {
        const char *name, *string;
    };
    int64_t number;
    union {
        enum operator_kind operation;
        enum extractor extractor;
        struct histogram histogram;
        struct print print;
        struct sort sort;
        struct embedded *embedded;
        struct exported *exported;
        struct variable *variable; /* pass 2 */
        function_list callees;     /* pass 2: the overloads, in the order in which to try them */
        struct {
            const char *module; /* or NULL */
            bool address_of;    /* &... */
            unsigned pretty;    /* how many dollars follow */
        };
    };
    const struct type_detail *detail; /* pass 2 */
    struct diagnostic *problem;       /* reported unless the node turns out to be dead code */
    bool is_synthetic;                /* the translator wrote it, so it gets no warning */
    bool was_index;                   /* a NODE_DEREFERENCE that was written local[index] */
    bool is_examined;                 /* by the removal of dead code */
    uint32_t depth;                   /* of the tree below, as parsed */
};

enum variable_scope {
    VARIABLE_LOCAL,
    VARIABLE_PARAMETER,
    VARIABLE_GLOBAL,
};

struct variable {
    const char *name;
    struct source_span span;
    enum variable_scope scope;
    enum type type;       /* of an array's values */
    struct node *initial; /* a global's NODE_NUMBER or NODE_STRING, or NULL */
    int64_t size;         /* global a[size], or 0 */
    bool wraps;           /* global a% */
    bool is_private;
    struct script *script;

    /* Pass 2. */
    const char *identifier; /* letters, digits and _; unique among globals, or within its body */
    uint32_t index;         /* in program.globals, or in its body's parameters or locals */
    unsigned key_count;     /* 0 for a scalar */
    enum type key_types[KEYS_MAX];
    unsigned extractors; /* of a statistic: 1 << enum extractor, for each that is used */
    struct histogram histogram;
    int variance_shift;
    const struct type_detail *detail;
    struct variable_facts *facts; /* the passes' own */
};

enum access {
    ACCESS_READ = 1,
    ACCESS_WRITE = 2,  /* any change but those below */
    ACCESS_SAMPLE = 4, /* <<< */
    ACCESS_ADD = 8,    /* ++, --, += or -= whose value is not used */
    ACCESS_CLEAR = 16, /* `delete` of the whole variable */
};

struct global_use {
    struct variable *global;
    unsigned access;
};

/* What a body can do, with all that it calls. */
struct effects {
    VECTOR(struct global_use) globals; /* sorted by index */
    unsigned needs;                    /* enum ptap_need */
};

struct function {
    const char *name;
    struct source_span span;
    const char *comment; /* the documentation comment before it, with its delimiters; or NULL */
    enum type type;
    variable_list parameters;
    struct node *body;         /* NULL if it is in C */
    struct embedded *embedded; /* NULL if it is not */
    int64_t priority;
    bool is_private;
    struct script *script;

    /* Pass 2. */
    const char *identifier; /* letters, digits and _; unique among functions */
    uint32_t index;         /* in program.functions */
    variable_list locals;   /* without the parameters */
    struct effects effects; /* of very many globals only some, with one that it changes if any */
    bool has_next;          /* it can pass the call on to the next overload */
    bool is_recursive;      /* it can be called while it runs */
    const struct type_detail *detail;
    struct body *facts; /* the passes' own */
};

/* `function("main")` in process.function("main").call */
struct component {
    const char *name;
    struct node *argument; /* a NODE_NUMBER or NODE_STRING, or NULL */
    struct source_span span;
};

/* Braces are already expanded. */
struct point {
    VECTOR(struct component) components;
    struct source_span span;
    bool optional;          /* ? or ! */
    bool sufficient;        /* ! */
    struct node *condition; /* or NULL */
};

typedef VECTOR(struct point *) point_list;

/* A probe, or with `names` an alias. */
struct probe_definition {
    struct source_span span;
    const char *comment;
    point_list names, points;
    struct node *body;     /* an alias's prologue; NULL if it has only an epilogue */
    struct node *epilogue; /* or NULL */
    struct script *script;
};

/* One parsed file. */
struct script {
    const struct source *source;
    variable_list globals;
    function_list functions;
    VECTOR(struct probe_definition *) probes, aliases;
    VECTOR(struct embedded *) embedded;
    bool is_used; /* pass 2: it is part of the program */
};

struct node *node_new(struct arena *arena, enum node_kind kind, struct source_span span);
struct node *node_number(struct arena *arena, int64_t number, struct source_span span);
struct node *node_string(struct arena *arena, const char *string, struct source_span span);
struct node *node_call(struct arena *arena, const char *name, struct node *const *arguments,
                       size_t count, struct source_span span);
struct node *node_binary(struct arena *arena, struct node *left, enum operator_kind operation,
                         struct node *right, struct source_span span);
/* A deep copy, with no variable or function bound. NULL gives NULL. */
struct node *node_copy(struct arena *arena, const struct node *node);
/* What a copy costs in all passes: the number of nodes, and more for long text. */
size_t node_weight(struct node *node);

/* Declares `place`, which points to each child that is there, so that it can be replaced. */
#define NODE_EACH_CHILD(place, parent)                                                             \
    for (struct node * *(place) = node_next_child(parent, NULL); (place);                          \
         (place) = node_next_child(parent, place))

struct node **node_next_child(struct node *node, struct node **previous);

/* Calls `visit` on a node (unless it is NULL) and then, if that returns true, on all below it. */
void node_walk(struct node *node, bool (*visit)(struct node *node, void *data), void *data);

/* Whether translator/values/ must rewrite it. */
bool node_is_target_value(const struct node *node);
/* Whether `items` is a path. */
bool node_has_path(const struct node *node);
/* Whether it is an assignment, ++ or --, which changes `left`. */
bool node_is_update(const struct node *node);

/* Whether it is a NODE_EXPORT whose operand is a whole array. */
static inline bool exports_array(const struct node *node)
{
    return node->kind == NODE_EXPORT && node->exported->key_count && !node->items.count;
}

bool operator_compares(enum operator_kind kind);
/* The result of a comparison, given the sign of the difference between its operands. */
bool operator_accepts_order(enum operator_kind kind, int order);

/* As the script spells them: "+", "long", "@count". */
const char *operator_text(enum operator_kind kind);
const char *type_text(enum type type);
const char *extractor_text(enum extractor extractor);
const char *export_text(enum ptap_metric_kind kind);

/* These add script text that parses to the same thing. */
void print_node(struct text *text, const struct node *node);
void print_point(struct text *text, const struct point *point);
void print_function_header(struct text *text, const struct function *function);
void print_script(struct text *text, const struct script *script);
/* Without `?`, `!` and the condition. */
void print_components(struct text *text, const struct point *point);
void print_string_literal(struct text *text, const char *string);

#endif
