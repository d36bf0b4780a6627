/* A stopped thread's registers, as ptrace has them. All that the supervisor knows of the
   architecture is behind this header. */
#ifndef PTAP_RUNNER_SESSION_MACHINE_H
#define PTAP_RUNNER_SESSION_MACHINE_H

#include "abi/user/shared.h"

#include <sys/types.h>
#include <sys/user.h>

struct machine {
    struct user_regs_struct registers;
};

enum {
    MACHINE_CALL_ARGUMENTS = 6,
    MACHINE_TRAP_SIZE = 1, /* how far the program counter is past a breakpoint */
};

/* The kernel's own results for a system call, which make it run the call again. */
enum machine_remainderart {
    MACHINE_RESTART_IF_ASKED = -512, /* unless a handler without SA_RESTART runs */
    MACHINE_RESTART_ALWAYS = -513,
    MACHINE_RESTART_UNLESS_HANDLED = -514,
    MACHINE_RESTART_WITH_BLOCK = -516, /* likewise, but as restart_syscall */
};

bool machine_read(pid_t thread, struct machine *machine);
bool machine_write(pid_t thread, const struct machine *machine);

bool machine_is_native(const struct machine *machine);
uint64_t machine_pc(const struct machine *machine);
uint64_t machine_sp(const struct machine *machine);
uint64_t machine_thread_pointer(const struct machine *machine);
void machine_move(struct machine *machine, uint64_t pc, uint64_t sp);
/* `number` is DWARF's. */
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

/* The system call that the thread is in, or -1. */
long machine_call_number(const struct machine *machine);
void machine_set_call_number(struct machine *machine, long number);
bool machine_call_will_restart(const struct machine *machine);
/* If the kernel has put the thread back in front of its call, where the number would pass for a
   result, returns it to the call's end, still to be restarted. Returns whether it did. */
bool machine_undo_restart(struct machine *machine, int memory, bool is_restarting);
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

/* Gives the thread the registers that the trampoline saved, and puts it at `pc`. */
void machine_leave_trampoline(struct machine *machine, struct ptap_context *context, uint64_t pc);
/* Likewise at the end of a step. */
void machine_leave_step(struct machine *machine, struct ptap_context *context);
/* The other way, for a thread at the entry of a system call: the step leads to that call. */
void machine_report_before_call(struct machine *machine, struct ptap_context *context,
                                uint64_t report);
/* For a handler that the helper runs on the thread's behalf, and the other way for its changes. */
void machine_export(const struct machine *machine, pid_t thread, bool vectors,
                    struct ptap_context *context);
void machine_import(struct machine *machine, struct ptap_context *context);
/* Makes a signal handler's ucontext_t go on where the thread stopped. */
void machine_continue_in(const struct machine *machine, void *signal_context);

/* Injection. The code makes one system call and then puts the thread back as it was, signal mask
   too, from a frame on its stack. So the thread recovers by itself if the supervisor dies. */
extern const uint8_t machine_injected_code[], machine_injected_end[];

enum {
    MACHINE_SCRATCH_SIZE = 256,
};

struct machine_frame {
    uint64_t mask, registers[11];
    uint8_t scratch[MACHINE_SCRATCH_SIZE];
};

/* Returns where the frame goes. */
uint64_t machine_make_frame(const struct machine *machine, uint64_t mask,
                            struct machine_frame *frame);
/* With a negative number, the thread is set just to recover. */
void machine_prepare_call(struct machine *machine, uint64_t code, uint64_t frame, long number,
                          const uint64_t arguments[MACHINE_CALL_ARGUMENTS]);

/* Finishing a transfer. The code makes a system call, adds what had been done before to its result,
   and goes on where the thread was, from a frame on its stack. It needs no supervisor. */
extern const uint8_t machine_remainder_code[], machine_remainder_end[];

struct machine_remainder {
    uint64_t done, arguments[4], pc, sp;
};

/* For a thread at the end of a call: fills in the frame, and has the call made again from `code`.
 */
void machine_begin_remainder(struct machine *machine, uint64_t code, uint64_t frame,
                             struct machine_remainder *rest);
/* Whether the thread is just before that call or at its end, with the frame at its stack pointer.
 */
bool machine_is_in_remainder(const struct machine *machine, uint64_t code);
/* Puts it at the end of its own call, with all that has been moved as the result. */
void machine_end_remainder(struct machine *machine, uint64_t code,
                           const struct machine_remainder *rest);

struct signal_frame {
    uint64_t pc, sp;
};

/* Finds a signal handler's frame among a stack's words. Returns from where to look for the next, or
 * 0 if there is none. */
size_t signal_frame_find(const uint64_t *words, size_t count, size_t from,
                         struct signal_frame *frame);

/* As seccomp knows this architecture. */
extern const uint32_t machine_audit_number;

#endif
