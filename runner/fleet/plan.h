/* What the command line asks of a hub. */
#ifndef PTAP_RUNNER_FLEET_PLAN_H
#define PTAP_RUNNER_FLEET_PLAN_H

#include "runner/session/options.h"

typedef VECTOR(const char *) name_list;

/* A container is chosen if it fits one of the patterns, or there is none, and has all the labels.
 */
struct container_choice {
    name_list patterns; /* --container */
    name_list labels;   /* --container-label */
    const char *node;   /* --node, or NULL */
};

struct fleet_plan {
    const struct runner_options *options;
    name_list hosts; /* if there are none, the members are containers */
    struct container_choice containers;
    const char *version; /* that a member must have */
    struct text request;
    /* Adds the module that generated C gives, or reports why there is none. Several threads may
       call it at once. */
    bool (*compile)(void *data, const struct text *source, bool is_foreign, struct text *module);
    void *data;
};

static inline bool containers_are_chosen(const struct container_choice *choice)
{
    return choice->patterns.count || choice->labels.count;
}

#endif
