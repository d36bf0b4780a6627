/* Setting a stopped thread up to run code of ptap's, and taking it out of such code. The
   architecture implements this. */
#ifndef PTAP_RUNNER_PTRACE_THREADS_MACHINE_FRAMES_H
#define PTAP_RUNNER_PTRACE_THREADS_MACHINE_FRAMES_H

#include "machine/ptrace/frames.h"
#include "runner/ptrace/threads/machine_calls.h"

#include <signal.h>

/* The address of the trapping instruction that raised the signal; or 0 if none did. */
uint64_t machine_trap_address(const struct machine *machine, const siginfo_t *info);

/* Gives the thread the registers that the trampoline saved, and puts it at `pc`. */
void machine_leave_trampoline(struct machine *machine, struct ptap_context *context, uint64_t pc);
/* From where the trampoline has saved nothing yet, back to the code that called it. */
void machine_abandon_trampoline(struct machine *machine, const struct ptap_landmarks *marks,
                                int memory);
/* Gives the thread the registers that the end of a step saved. */
void machine_leave_step(struct machine *machine, struct ptap_context *context);
/* Puts the thread at the end of a step that leads to where it is. */
void machine_end_step(struct machine *machine, struct ptap_context *context,
                      const struct ptap_landmarks *marks);
/* The other way, for a thread at the entry of a system call: the step leads to that call. */
void machine_report_before_call(struct machine *machine, struct ptap_context *context,
                                uint64_t report);
/* Injection. The code makes one system call and then puts the thread back as it was, signal mask
   too, from a frame on its stack. So the thread recovers by itself if the supervisor dies. */
extern const uint8_t machine_injected_code[], machine_injected_end[];

/* These two keep what the injected calls would cost the thread, besides its registers. The second
   frees what the first has returned, and takes 0 for a thread that has died. */
void *machine_begin_injection(struct machine *machine);
void machine_end_injection(pid_t thread, void *kept);
/* Returns where the frame goes. */
uint64_t machine_make_frame(const struct machine *machine, uint64_t mask,
                            struct machine_frame *frame);
/* With a negative number, the thread is set just to recover. */
void machine_prepare_call(struct machine *machine, uint64_t code, uint64_t frame, long number,
                          const uint64_t arguments[MACHINE_CALL_ARGUMENTS]);

/* Finishing a transfer. The code makes a system call, adds what had been done before to its result,
   and goes on where the thread was, from a frame on its stack. It needs no supervisor. */
extern const uint8_t machine_remainder_code[], machine_remainder_end[];

/* For a thread at the end of a call: fills in the frame, and has the call made again from `code`.
 */
void machine_begin_remainder(struct machine *machine, uint64_t code, uint64_t frame,
                             struct machine_remainder *remainder);
/* Whether the thread is just before that call or at its end, with the frame at its stack pointer.
 */
bool machine_is_in_remainder(const struct machine *machine, uint64_t code);
/* Puts it at the end of its own call, with all that has been moved as the result. */
void machine_end_remainder(struct machine *machine, uint64_t code,
                           const struct machine_remainder *remainder);

struct signal_frame {
    uint64_t pc, sp;
};

/* Finds a signal handler's frame among a stack's words. Returns from where to look for the next, or
 * 0 if there is none. */
size_t signal_frame_find(const uint64_t *words, size_t count, size_t from,
                         struct signal_frame *frame);

#endif
