/* What the command line says about a run. */
#ifndef PTAP_RUNNER_SESSION_OPTIONS_H
#define PTAP_RUNNER_SESSION_OPTIONS_H

#include "support/proc/task.h"

enum runner_overflow {
    RUNNER_OVERFLOW_DEFAULT, /* wait under -c, otherwise drop */
    RUNNER_OVERFLOW_DROP,
    RUNNER_OVERFLOW_WAIT,
};

struct runner_options {
    const char *module_path;
    const char *module_name;
    char *const *command;        /* -c, as words that end with NULL; or NULL */
    struct pids targets;         /* -x */
    struct pids roster;          /* as it was when ptap started: see runner/roster/roster.h */
    const char *cgroup;          /* --cgroup: its folder; or NULL */
    pid_t target;                /* the first of -x, or else the eldest in the cgroup; or 0 */
    uid_t user;                  /* --user, if `has_user` */
    const char *output_path;     /* -o, or NULL */
    const char *format;          /* --format: "NAME" or "NAME:METRIC"; or NULL */
    uint64_t output_file_size;   /* -S, in bytes; or 0 */
    unsigned output_file_count;  /* -S, or 0 */
    uint64_t buffer_size;        /* -s, in bytes; or 0 */
    uint64_t time_limit;         /* -T, in milliseconds; or 0 */
    uint64_t interval;           /* --interval, in milliseconds; or 0 */
    const char *metrics_address; /* --metrics, or NULL */
    uint64_t most_series;        /* --max-series */
    const char *tool;            /* its name, or NULL */
    const char *const *settings; /* -G: "NAME=VALUE", ending with NULL; or NULL */
    /* For a tool that was built beforehand: what its placeholders stand for, ending with NULL; and
       its time between samples in nanoseconds, or 0. */
    const char *const *tool_arguments;
    uint64_t sample_period;
    const char *coverage_path; /* or NULL */
    enum runner_overflow overflow;
    /* In a member of a hub: the descriptor to which the output goes, which is otherwise 0; and
       where its courier puts the hub's latest question. */
    int courier;
    const uint32_t *question;
    int verbosity;
    bool is_prebuilt; /* the user named a module, and not a script */
    bool is_tool;
    bool has_file_per_interval;
    bool sites_off;      /* --sites-off */
    bool allow_traps;    /* --allow-traps */
    bool no_warnings;    /* -w */
    bool no_descendants; /* --no-descendants */
    bool has_user;
    bool shows_progress; /* standard error is a terminal, and there is no -q */
    bool color;
};

/* Without these a run finds its processes by the names in the script. */
static inline bool runner_has_targets(const struct runner_options *options)
{
    return options->command || options->targets.count || options->cgroup;
}

/* Whether the front end asks for summaries while the script runs. */
static inline bool runner_has_summaries(const struct runner_options *options)
{
    return options->interval || options->metrics_address;
}

#endif
