/* A stopped thread's system call, as its registers show it. The architecture implements this. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_MACHINE_CALLS_H
#define PTAP_RUNNER_PTRACE_THREADS_MACHINE_CALLS_H

#include "runner/session/machine.h"

enum {
    MACHINE_CALL_ARGUMENTS = 6,
};

/* The kernel's own results for a system call, which make it run the call again. */
enum machine_restart {
    MACHINE_RESTART_IF_ASKED = -512, /* unless a handler without SA_RESTART runs */
    MACHINE_RESTART_ALWAYS = -513,
    MACHINE_RESTART_UNLESS_HANDLED = -514,
    MACHINE_RESTART_WITH_BLOCK = -516, /* likewise, but as restart_syscall */
};

/* The system call that the thread is in, or -1. */
long machine_call_number(const struct machine *machine);
void machine_set_call_number(struct machine *machine, long number);
bool machine_call_will_restart(const struct machine *machine);
/* If the kernel has put the thread back in front of its call, where the number would pass for a
   result, returns it to the call's end, still to be restarted. Returns whether it did. */
bool machine_undo_restart(struct machine *machine, int memory, bool is_restarting);
/* For a thread that is about to run a signal's handler, and is in a call. Only an architecture that
   sets MACHINE_REWINDS_EARLY implements this. */
void machine_meet_handler(struct machine *machine);
/* Whether the call reads or sets the register of machine_context(). */
bool machine_call_uses_context(const struct machine *machine);
uint64_t machine_call_argument(const struct machine *machine, unsigned index);
void machine_set_call_argument(struct machine *machine, unsigned index, uint64_t value);
long machine_call_result(const struct machine *machine);
void machine_set_call_result(struct machine *machine, long result);
/* For a signal handler of the supervisor's own: if it has come just before a system call of this
   number, or before its restart, the call fails with EINTR instead. */
void machine_cancel_own_call(void *signal_context, long number);
/* Whether this is clone, clone3, fork or vfork. */
bool machine_call_clones(long number);
/* For a thread that stopped in one of those. */
uint64_t machine_clone_flags(const struct machine *machine, int memory);

/* As seccomp knows this architecture. */
extern const uint32_t machine_audit_number;

#endif
