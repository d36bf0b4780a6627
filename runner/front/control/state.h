/* What live control keeps from one request to the next. */
#ifndef PTAP_RUNNER_FRONT_CONTROL_STATE_H
#define PTAP_RUNNER_FRONT_CONTROL_STATE_H

#include "runner/session/session.h"
#include <pthread.h>

/* A site as the user sees it. */
struct control_site {
    const char *path;
    uint32_t index; /* in the module */
    uint32_t id;    /* from 1; it stays the same when more sites are bound */
};

struct control {
    const struct module *module;
    const struct runner_options *options;
    int supervisor, listener;
    pthread_t thread;
    /* Brought up to date at each request, and sorted by path. */
    uint32_t known_count; /* of the module's sites */
    VECTOR(struct control_site) sites;
    struct text switches;
    struct arena arena;
};

#endif
