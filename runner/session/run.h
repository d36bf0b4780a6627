/* What the supervisors of both runtimes keep about a run: its messages to the front end, whether it
   goes on, and its command. */
#ifndef PTAP_RUNNER_SESSION_RUN_H
#define PTAP_RUNNER_SESSION_RUN_H

#include "runner/session/session.h"
#include "support/clock.h"
#include "support/table.h"

struct run {
    struct session *session;
    const struct module *module;
    struct commons *commons;
    const struct runner_options *options;

    int front; /* the channel to the front end, or -1 once that has gone */
    bool failed;
    bool stopping; /* unlike the phase in the commons, no target can write over this */
    VECTOR(struct message) outbox;
    struct table warnings; /* each is given once */
    bool *is_placed;       /* by probe; see unplaced.h */

    size_t late_count;    /* the processes that ran for a while before they were found */
    uint64_t cgroup_lost; /* since when the cgroup of --cgroup has been missing; or 0 */
    pid_t target;         /* what target() gives */
    int launch;           /* writing here lets the command run; or -1 */
    bool command_reaped;
    bool fell_short; /* the exit status is to be 1, though the end probes run */
};

struct run run_create(struct session *session, int front);

/* Makes this process the supervisor. Call it once the command of -c has been forked. */
void run_become_supervisor(void);
/* Blocks the signals, of which the last is 0, and returns a signalfd for them; or -1. */
int run_open_signals(const int *signals);
/* Tells the front end that the probes are in place, and in how many processes; PTAP_NONE stands for
   all. */
void run_announce_start(struct run *run, uint32_t process_count);
/* When -T ends a run that starts at `now`, in nanoseconds; UINT64_MAX without it. */
uint64_t run_deadline(const struct run *run, uint64_t now);
/* Says how many processes were caught late, if any was; `sequel` ends the sentence. */
void run_warn_of_late(struct run *run, const char *sequel);
/* Tells the front end how the run has ended, and whether the supervisor is about to. */
void run_announce_end(struct run *run, bool is_last);
/* Does that, sends all that is left to say, and ends the supervisor. */
_Noreturn void run_end(struct run *run);
/* Ends the supervisor, once each of its runs has announced its end. */
_Noreturn void run_exit(void);
void run_release(struct run *run);

static inline bool is_running(const struct run *run)
{
    return !run->stopping && SHARED_GET(run->commons->status->phase) < PTAP_PHASE_STOPPING;
}

void stop_running(struct run *run);

/* Queues a message for the front end, and takes it over. It never blocks. */
void outbox_add(struct run *run, struct message message);
void outbox_flush(struct run *run, bool wait);

/* Shown under -v. */
void say_note(struct run *run, const char *format, ...) PRINTF_LIKE(2, 3);
/* Shown under -vvv: a stop, a resume or a patching decision. */
void say_detail(struct run *run, const char *format, ...) PRINTF_LIKE(2, 3);
/* Shown on a terminal, unless there is -q. */
void say_progress(struct run *run, const char *format, ...) PRINTF_LIKE(2, 3);
/* An error that comes too late to end the run, and so leaves its results standing. */
void say_shortfall(struct run *run, const char *format, ...) PRINTF_LIKE(2, 3);
void say_warning(struct run *run, const char *format, ...) PRINTF_LIKE(2, 3);
/* Also ends the run, with a failure. */
void say_error(struct run *run, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool wants_details(const struct run *run)
{
    return run->options->verbosity >= 3;
}
/* In nanoseconds: how long ptap waits for what should come at once. */
uint64_t run_patience(void);

#endif
