/* The supervisor's last stops, transitions and resumes. They are logged as they happen under -vvv,
   and shown when a check fails. A supervisor is a process of its own, so there is one history. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_HISTORY_H
#define PTAP_RUNNER_PTRACE_THREADS_HISTORY_H

#include "runner/session/run.h"

/* Chooses the run that is told. It is called again when that is to be another. */
void history_start(struct run *run);

/* Whether the invariants are to be checked, and a fault is fatal: PTAP_CHECK_STATES is set. */
bool history_is_strict(void);

/* The texts must be constants. */
void history_add_transition(pid_t id, const char *what, const char *from, const char *to);
/* A thread's stop or resume. `detail` may be NULL; otherwise it says what `number` is. */
void history_add_step(pid_t tid, const char *verb, const char *how, const char *detail,
                      long number);

/* Shows the history, with the rule that the thread or process `id` has broken. A user gets a
   warning, and the run goes on. A strict supervisor aborts. */
void history_report_fault(pid_t id, const char *rule);

#endif
