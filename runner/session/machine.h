/* A stopped thread's registers, as ptrace has them. The architecture implements this. */
#ifndef PTAP_RUNNER_SESSION_MACHINE_H
#define PTAP_RUNNER_SESSION_MACHINE_H

#include "abi/user/shared.h"
#include "machine/session/registers.h"

#include <sys/types.h>

/* `machine` has what the thread was left with at its last stop, or zeros. */
bool machine_read(pid_t thread, struct machine *machine);
bool machine_write(pid_t thread, const struct machine *machine);

bool machine_is_native(const struct machine *machine);
uint64_t machine_pc(const struct machine *machine);
uint64_t machine_sp(const struct machine *machine);
uint64_t machine_thread_pointer(const struct machine *machine);
void machine_move(struct machine *machine, uint64_t pc, uint64_t sp);
/* `number` is DWARF's. */
uint64_t machine_get_register(const struct machine *machine, unsigned number);
void machine_set_register(struct machine *machine, unsigned number, uint64_t value);

/* The register through which the trampoline finds a thread's context. */
uint64_t machine_context(const struct machine *machine);
void machine_set_context(struct machine *machine, uint64_t context);
/* Why a program that uses that register itself cannot be traced. */
extern const char machine_context_refusal[];
/* Why a program of another instruction set cannot be traced. */
extern const char machine_foreign_refusal[];
bool machine_allows_reading_bases(void);
/* Whether the kernel trusts the cycle counter enough to keep time by it. */
bool machine_clock_counts_cycles(void);
/* Whether the processor has vector registers that a system call clears. */
bool machine_has_wide_vectors(void);

/* For a handler that the helper runs on the thread's behalf, and the other way for its changes. */
void machine_export(const struct machine *machine, pid_t thread, bool vectors,
                    struct ptap_context *context);
void machine_import(struct machine *machine, struct ptap_context *context);
/* Makes a signal handler's ucontext_t go on where the thread stopped. */
void machine_continue_in(const struct machine *machine, void *signal_context);

#endif
