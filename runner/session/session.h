/* One run of a module. Three processes serve it, each forked from the one before:

   - the front end, which the user started, prints what comes out of the ring (front/);
   - the supervisor holds the targets with ptrace, and outlives the front end to restore their code
     (ptrace/), or drives a kernel module (kernel/);
   - the helper runs, with no more reach than the target (helper/), the handlers that have no
     thread to run in.

   If the script calls system(), the supervisor forks a fourth, which starts the commands. A run
   whose processes another run traces has no supervisor of its own, and joins that one. */
#ifndef PTAP_RUNNER_SESSION_SESSION_H
#define PTAP_RUNNER_SESSION_SESSION_H

#include "runner/session/channel.h"
#include "runner/session/commons.h"
#include "runner/session/credentials.h"
#include "runner/session/options.h"
#include "support/proc/task.h"

#include <fcntl.h>
#include <signal.h>

struct setting {
    uint32_t global;
    int64_t number;
    const char *string;
};

/* What the front end has around it, for the processes that a supervisor starts for its run. */
struct surroundings {
    int standard[3], folder;
    mode_t file_mask;                    /* a secondary's umask */
    char *arguments, *environment, *end; /* see surroundings_enter() */
};

#define OWN_SURROUNDINGS ((struct surroundings){{0, 1, 2}, .folder = AT_FDCWD})

struct session {
    const struct runner_options *options;
    struct module module;
    struct commons commons;
    VECTOR(struct setting) settings;
    pid_t front;            /* the front end */
    sigset_t original_mask; /* for the commands that are started */
    int commands;           /* the supervisor's copy of the front end's channel for those */
    int precedence;         /* see joining_take_precedence(); or -1 */
    bool is_thrifty;        /* see commons_create() */
    char *procfs_folder;    /* or NULL */
    struct surroundings surroundings;
};

/* Whether the helper needs its thread for timers, which makes the summaries too. */
static inline bool session_has_timers(const struct session *session)
{
    return session->module.site_kinds & MODULE_KIND(PTAP_SITE_TIMER) ||
           runner_has_summaries(session->options);
}

#endif
