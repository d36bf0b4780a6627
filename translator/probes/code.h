/* What the probes on a process's code and on the kernel's share: from a point that names functions,
   statements or labels, through the places that binary/search/ finds, to sites. */
#ifndef PTAP_TRANSLATOR_PROBES_CODE_H
#define PTAP_TRANSLATOR_PROBES_CODE_H

#include "binary/search/search.h"
#include "translator/probes/process.h"

/* One point, in one of the files that it names. The family sets the first two members. */
struct code_request {
    struct resolution *resolution;
    /* Adds a site, with all that says where it is. NULL if it is left out; `search` may say why. */
    struct site *(*place)(struct code_request *request, struct found_point *found);
    const struct point *point;
    struct arena *arena;
    const struct process_target *target;
    const struct component *subject; /* function, statement or plt */
    struct source_pattern pattern;   /* its name is NULL for an address */
    bool has_wildcard;               /* in the name, as that is now being read */
    bool returns;
    struct search search;
    const struct found_point *inlined; /* a copy that was left out for having no return */
    struct table reasons;              /* see search_inexact() */
};

/* False if the point is malformed; then the resolution has been told. */
bool code_read_request(struct code_request *request);
void code_add_sites(struct code_request *request, const process_target_list *targets);
/* Tells the resolution why it has no site, if it has none. */
void code_explain(struct code_request *request, const process_target_list *targets);
/* For one place in the request's `target`. `caller` is NULL except under .callee. */
struct site *code_add_site(struct code_request *request, struct found_point *found,
                           const struct found_point *caller);
/* False if a wildcard finds them. */
bool code_names_its_sites(const struct code_request *request);
/* Whether it is for stubs through which imported functions are called. */
bool code_names_stubs(const struct code_request *request);

#endif
