/* What the files of translator/values/ share. Each value in a script is resolved at each site to a
   term (binary/values/term.h). One function in embedded C, the fetcher, then holds the distinct
   terms, so that a probe needs more than one handler only where its sites differ in what is
   defined. */
#ifndef PTAP_TRANSLATOR_VALUES_VALUES_H
#define PTAP_TRANSLATOR_VALUES_VALUES_H

#include "binary/values/scope.h"
#include "translator/semantics/target_values.h"

/* One for a translation. */
struct values {
    struct translation *translation;
    struct terms terms;
    struct arena scratch;  /* for the site that is being worked on */
    struct table catalogs; /* by the address of their binary */
    struct table modules;  /* by name */
    struct table details;  /* by layout, and by DIE */
    struct table fetchers; /* their names, by their text */
    struct table saved;    /* the functions and registers whose entry values are saved */
    struct table origins, model_details, fixed_layouts; /* see clauses.c */
    VECTOR(struct binary *) headers;
    bool is_testing;       /* a value is being surveyed for @defined */
    bool has_system_calls; /* the program includes their header */
    unsigned serial;       /* for names */
};

/* A script's long that points to something of a known type. */
struct type_detail {
    struct catalog *catalog; /* NULL at a model site, whose types are not known yet */
    struct datatype type;
    bool is_address;    /* of a `type`; otherwise `type` is the pointer's own */
    const char *layout; /* the same pointer for types that can stand for each other */
};

/* One value at one site. It is valid until `scratch` is released. */
struct resolved {
    struct frame frame;
    struct value value;
    local_list locals;
    const struct local *local; /* the variable at the start of the path, if it is one */
    const struct term *term;   /* to read it, unless it is to be shown */
    const struct term *home;   /* the register of which a system call's argument is a part */
    bool is_unknown;           /* there is nothing of that name */
    bool is_of_return;         /* at a return: it is not one to save at the entry */
    bool is_type_unknown;
    bool lacks_debuginfo; /* a set of variables is empty, and the frame says why */
};

/* values.c */

struct values *values_of(struct translation *translation);
/* The sites at which a node must be resolved: all of the handler's, or a single NULL. */
size_t sites_that_matter(const struct handler *handler, const struct node *node);
const struct site *site_at(const struct handler *handler, const struct node *node, size_t index);

/* resolve.c */

/* `site` may be NULL. False if the value cannot be read there; then the frame says why. */
bool resolve(struct values *values, const struct site *site, const struct node *node,
             struct resolved *resolved);
struct diagnostic *resolve_problem(struct values *values, const struct site *site,
                                   const struct node *node, struct resolved *resolved,
                                   const char *verb);
/* Whether it comes from the slot of a local that has not been set. Its address is no junk. */
bool resolved_is_junk(const struct resolved *resolved);
/* Starts a frame at a site, with its locals. False if it has no code that DWARF describes. */
bool resolve_site(struct values *values, const struct site *site, struct resolved *resolved);
struct code_point *point_of(const struct site *site);
/* Whether it is the return of a function, in a process or in the kernel. */
bool site_is_return(const struct site *site);
/* The expressions that a value's terms take as their arguments. */
node_list resolve_arguments(struct values *values, const struct node *node);
/* $$vars, $$parms, $$locals or $$return. */
bool node_is_variable_set(const struct node *node);

/* types.c */

/* NULL if nothing can be reached through the value. */
const struct type_detail *detail_of_resolved(struct values *values, const struct node *node,
                                             const struct resolved *resolved);

/* modules.c */

struct catalog *catalog_of(struct values *values, struct binary *binary);
/* Whether its types and variables are in the kernel's memory. It may be NULL. */
bool catalog_is_kernels(struct values *values, struct catalog *catalog);
/* The kernel, a module, a program or a library by name, or "<header.h>". NULL names the program of
 * -c or -x. */
struct catalog *module_named(struct values *values, const char *name, struct failure *failure);
/* The site's own binary, or else that of the program that it is about. */
struct catalog *module_of_site(struct values *values, const struct site *site,
                               struct failure *failure);

/* fetcher.c */

/* A call that reads `node`, or stores `stored` in it if that is not NULL. */
struct node *fetcher_call(struct values *values, struct handler *handler, struct node *node,
                          struct node *stored, struct diagnostic **problem);
/* What stores the last of `count` + 1 arguments in the value; or NULL, and the frame says why. */
const struct term *fetcher_store_term(const struct node *node, size_t count,
                                      struct resolved *resolved);
/* Warns if the value will not be what the user expects. */
void fetcher_warn(struct values *values, const struct node *node, const struct resolved *resolved);
/* A call to a function with this body in C, which reads `arguments` as STAP_ARG_argument0... */
struct node *fetcher_of_text(struct values *values, const struct node *node, const char *type,
                             const char *body, const node_list *arguments);

/* entry.c */

/* The entry of the function whose return the site is. */
struct site *entry_site_for(struct values *values, const struct site *site);
/* What stands for `expression`, as it was at the entry, in a return handler. */
struct node *entry_capture(struct values *values, struct handler *handler, struct node *expression);
/* Adds the probes that save registers at the entry: `masks` has a bit for each, for each site. */
void entry_save_registers(struct values *values, struct handler *handler, const uint64_t *masks,
                          size_t count, struct source_span span);

#endif
