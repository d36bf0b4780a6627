/* One run of a module. Three processes serve it, each forked from the one before:

   - the front end, which the user started, prints what comes out of the ring (output/);
   - the supervisor holds the targets with ptrace, and outlives the front end to restore their code
     (supervisor/);
   - the helper runs, with no more reach than the target (confinement/), the handlers that have no
     thread to run in.

   If the script calls system(), the supervisor forks a fourth, which starts the commands. */
#ifndef PTAP_RUNNER_SESSION_SESSION_H
#define PTAP_RUNNER_SESSION_SESSION_H

#include "runner/session/channel.h"
#include "runner/session/commons.h"
#include "runner/session/credentials.h"
#include "runner/session/runner.h"
#include "support/task.h"

#include <signal.h>

struct setting {
    uint32_t global;
    int64_t number;
    const char *string;
};

struct session {
    const struct runner_options *options;
    struct module module;
    struct commons commons;
    VECTOR(struct setting) settings;
    sigset_t original_mask; /* for the commands that are started */
    int commands;           /* the supervisor's copy of the front end's channel for those */
};

/* The helper's ends of its channels. */
struct helper_channels {
    int events;    /* from the supervisor */
    int finishing; /* likewise, for MESSAGE_FINISH, which an event may be waiting for */
};

/* Fills in the facts that a handler may ask about. False if the task has gone. */
bool task_describe(pid_t task, struct ptap_process *process);

void helper_main(struct session *session, struct helper_channels channels,
                 const struct credentials *credentials, bool is_sealed) __attribute__((noreturn));

/* Makes this process's stdout and stderr pipes, which lead to what they were until the descriptor
   that is returned is written to or closed. -1 is a failure. */
int relay_start(void);

/* These run the commands of system() until the channel closes: as they are, and with the target's
   confinement. */
void helper_serve_commands(const struct session *session, int commands);
void commands_main(struct session *session, int channel, const struct credentials *served)
    __attribute__((noreturn));

void helper_run_site(const struct session *session, uint32_t slot, uint32_t site);
/* One of the helper's threads, given the session. It returns when the run stops. */
void *timers_run(void *data);

/* `front` is the channel to the front end; `commands` is for commands_main(). */
void supervisor_main(struct session *session, int front, int commands) __attribute__((noreturn));

#endif
