/* Making a thread trap after one instruction, unseen by its program. arch/ implements it. */
#ifndef PTAP_RUNTIME_KERNEL_STEPPING_TRAPS_H
#define PTAP_RUNTIME_KERNEL_STEPPING_TRAPS_H

#include "runtime/kernel/stepping/steppers.h"

/* While ptap listens, a single-step trap or a breakpoint in a thread with an active stepper
   withdraws the trap, sets `has_run` and queues the stepper. */
void ptap_traps_listen(void);
void ptap_traps_stop_listening(void);

/* Turns single-stepping on, for a thread that is about to enter user space. */
void ptap_trap_request(struct ptap_stepper *stepper, struct pt_regs *registers);
/* Turns single-stepping off, if it was ptap that turned it on. */
void ptap_trap_withdraw(struct ptap_stepper *stepper, struct pt_regs *registers);
/* Likewise, for a thread that has entered a system call. */
void ptap_trap_withdraw_in_call(struct ptap_stepper *stepper, struct pt_regs *registers);
/* Removes what the last instruction has shown the program of single-stepping. It may sleep. */
void ptap_trap_hide(struct ptap_stepper *stepper, const struct pt_regs *registers);

#endif
