/* A newborn is a thread whose first stop has come before its creator has reported it. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_NEWBORNS_H
#define PTAP_RUNNER_PTRACE_THREADS_NEWBORNS_H

#include "runner/ptrace/threads/tracees.h"

void newborns_add(struct supervisor *supervisor, const struct report *report);
/* Takes the thread off the list, and gives its report. False if it is not a newborn. */
bool newborns_take(struct supervisor *supervisor, pid_t tid, struct report *report);
/* Detaches those that have waited too long, with a warning. */
void newborns_review(struct supervisor *supervisor, uint64_t now);
void newborns_let_go(struct supervisor *supervisor);

#endif
