/* The registers and the signal mask of a stopped thread, and interrupting one that runs. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_TRACEE_H
#define PTAP_RUNNER_PTRACE_THREADS_TRACEE_H

#include "runner/ptrace/threads/tracees.h"

/* They are read once for each stop. */
const struct machine *thread_machine(struct thread *thread);
/* The same, to be changed. They are written back when the thread goes on. */
struct machine *thread_change(struct thread *thread);
/* Puts its context in its register if it may meet ptap's code, and takes it out if not. */
void thread_choose_context(const struct supervisor *supervisor, struct thread *thread);
/* Does that, and writes the registers back now. */
void thread_settle(const struct supervisor *supervisor, struct thread *thread);
/* The tenant on whose handler stack the thread is, or NULL. */
struct tenant *stack_owner(const struct supervisor *supervisor, struct thread *thread);
bool is_in_handler(const struct supervisor *supervisor, struct thread *thread);
/* The stack pointer that the program has, though the thread be in a handler. */
uint64_t program_sp(const struct supervisor *supervisor, struct thread *thread);

uint64_t thread_mask(const struct thread *thread);
void thread_set_mask(const struct thread *thread, uint64_t mask);

void thread_interrupt(struct thread *thread);

#endif
