/* Making, finding and freeing the records of threads and processes. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_RECORDS_H
#define PTAP_RUNNER_PTRACE_THREADS_RECORDS_H

#include "runner/ptrace/threads/tracees.h"

struct thread *thread_find(const struct supervisor *supervisor, pid_t tid);
size_t threads_count(const struct supervisor *supervisor);
struct thread *thread_add(struct supervisor *supervisor, struct process *process, pid_t tid);
void thread_rename(struct supervisor *supervisor, struct thread *thread, pid_t tid);
/* Gives the thread a clean context in its slot. An abandoned one was left in the middle of a
   handler. */
void thread_reopen_slot(struct supervisor *supervisor, struct thread *thread, bool is_abandoned);
/* The same in the commons of only one tenant. */
void tenant_reopen_slot(struct tenant *tenant, const struct thread *thread, bool is_abandoned);
/* For a secondary that has just come: gives it the slots that are in use. */
void tenant_open_slots(struct tenant *tenant);
/* Tells the primary's module whose probes are to fire in the thread. */
void thread_admit(const struct supervisor *supervisor, const struct thread *thread);
/* Moves it from the list of its process's space to that of another. */
void thread_change_space(struct thread *thread, struct space *space);
/* A timer is left to the process, which must be made to delete it. */
void thread_drop_sampler(struct thread *thread);
/* Frees its debug registers. */
void thread_drop_spans(struct thread *thread);
/* The thread is no longer traced. Its record is freed, now or when the helper has answered. */
void thread_forget(struct supervisor *supervisor, struct thread *thread);

struct process *process_add(struct supervisor *supervisor, struct space *space, pid_t pid);
/* Leaves nothing in its slot but its id. */
void process_clear_slot(const struct supervisor *supervisor, const struct process *process);
/* For a process that is no longer escorted, and for one that is about to be: its slot in the
   commons, and those of its threads. */
void process_take_slots(struct supervisor *supervisor, struct process *process);
void process_drop_slots(struct supervisor *supervisor, struct process *process);

/* A thread through which /proc shows the space, or 0. */
pid_t space_task(const struct space *space);
/* The parked thread that is best for running system calls, or NULL if none is parked. */
struct thread *space_parked(const struct space *space);
/* From the map as it was last read; or NULL. */
const struct loaded_region *space_region_at(const struct space *space, uint64_t address);

#endif
