/* What the kernel host asks of the machine. arch/ implements it. */
#ifndef PTAP_RUNTIME_KERNEL_RUN_MACHINE_H
#define PTAP_RUNTIME_KERNEL_RUN_MACHINE_H

#include "runtime/kernel/run/run.h"

/* Copy the general registers between a handler's context and the kernel's record of them. */
void ptap_machine_import(uint64_t *registers, const struct pt_regs *saved);
void ptap_machine_export(const uint64_t *registers, struct pt_regs *saved);
/* Calls the handler on another stack. */
void ptap_machine_call(struct ptap_context *context, void (*handler)(struct ptap_context *),
                       void *stack_top);
/* Whether the thread runs code of the instruction set that ptap decodes. */
bool ptap_machine_is_native(struct pt_regs *saved);
/* Whether a jump with that `condition`, as in struct ptap_hook, is taken. */
bool ptap_machine_jumps(const struct pt_regs *saved, unsigned condition);
/* The number of the system call that a thread with these registers is about to make. */
int ptap_machine_next_call(const struct pt_regs *saved);
/* Where the call returns to that is at its entry or an exit, or has just returned. `slot` is the
   stack pointer at its entry. */
bool ptap_machine_return_address(struct ptap_context *context, uint64_t slot, uint64_t *address);
/* At a uprobe on a plain return: spares the thread the trap of stepping it, if that is safe. */
void ptap_machine_hasten_return(struct pt_regs *saved);
/* The address of the vDSO. */
unsigned long ptap_machine_vdso(const struct mm_struct *memory);
/* Fills in what ptap_machine_kernel_stack() needs to start from the caller's own frame. */
void ptap_machine_note_frame(struct pt_regs *saved);
/* Walks the kernel's own stack. Returns how many frames it found. */
unsigned ptap_machine_kernel_stack(struct pt_regs *saved, uint64_t *frames, unsigned capacity);
/* The same for a task that is on no processor, and whose stack the caller keeps. */
unsigned ptap_machine_sleeping_stack(struct task_struct *task, uint64_t *frames, unsigned capacity);

#endif
