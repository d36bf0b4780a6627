/* The limits that -D can set. */
#ifndef PTAP_TRANSLATOR_EMIT_LIMITS_H
#define PTAP_TRANSLATOR_EMIT_LIMITS_H

#include "translator/emit/emit.h"

#include <stdint.h>

enum limit {
    LIMIT_STRING,
    LIMIT_BACKTRACE,
    LIMIT_NESTING,
    LIMIT_MAP_ENTRIES,
    LIMIT_ACTIONS,
    LIMIT_ACTIONS_ALONE, /* in begin, end and error handlers */
    LIMIT_ERRORS,
    LIMIT_SKIPPED,
    LIMIT_LOCK_ROUNDS, /* usually the host gives up first */
    LIMIT_MEMORY,      /* in kB; 0 for no limit */
    LIMIT_HISTOGRAM_WIDTH,
    LIMIT_HISTOGRAM_ELISION,
    LIMIT_PROCFS,
    LIMIT_COUNT
};

struct limits {
    int64_t values[LIMIT_COUNT];
    bool given[LIMIT_COUNT];
};

bool limits_read(const struct emit_options *options, struct limits *limits,
                 struct failure *failure);
const char *limit_name(enum limit limit);
/* Whether "NAME" or "NAME=VALUE" sets a limit. */
bool macro_is_limit(const char *macro);

#endif
