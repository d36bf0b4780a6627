/* The code that is copied into a target to make a system call there. The stack, from low to high:

       sp       x0 to x30, sp, pc and pstate
       sp+272   the signal mask
       sp+280   the header of a signal frame's record of vectors
       sp+288   256 bytes for the call's data
       sp+544   the red zone
       sp+560   the thread's own frames

   The supervisor stops the thread after the first instruction. The rest runs only if it has died,
   and returns through a signal frame, which it makes below all that. */
#include "machine/abi/signal_frame.h"

#include "arch/aarch64/runtime/user/vectors.h"

	.section .rodata
	.balign 4
	.globl machine_injected_code, machine_injected_end
machine_injected_code:
	svc #0
	str x7, [sp, #8 * 7]		/* which the supervisor may not have seen */
	mov x0, sp
	sub sp, sp, #PTAP_FRAME_WIDE_REGISTERS
	add x1, sp, #PTAP_FRAME_REGISTERS
	mov x2, #34
1:	ldr x3, [x0], #8
	str x3, [x1], #8
	subs x2, x2, #1
	b.ne 1b
	ldp x2, x3, [x0]
	str x2, [sp, #PTAP_FRAME_MASK]
	str x3, [sp, #PTAP_FRAME_VECTOR_RECORD]
	str w3, [sp, #PTAP_FRAME_STACK_FLAGS]
	add x1, sp, #PTAP_FRAME_VECTOR_STATUS
	mrs x2, fpsr
	mrs x3, fpcr
	stp w2, w3, [x1], #8
	save_vectors x1
	str xzr, [x1]
	mov x8, #139			/* rt_sigreturn */
	svc #0
machine_injected_end:

/* The code that moves the rest of a transfer. It changes no flag. It does change x16 and x17, which
   any call of the C library's wrapper may. The stack, which need not be aligned:

       sp       the bytes that had been moved before
       sp+8     x0 to x3
       sp+40    where the thread was
       sp+48    its stack pointer
       sp+56    the call's data, and then the red zone */
	.globl machine_remainder_code, machine_remainder_end
machine_remainder_code:
	svc #0
	bic x0, x0, x0, asr #63		/* an error: it is for the next call to report */
	mov x16, sp
	ldr x1, [x16]
	add x0, x0, x1
	ldp x1, x2, [x16, #16]
	ldr x3, [x16, #32]
	ldp x17, x16, [x16, #40]
	mov sp, x16
	ret x17				/* which needs no landing pad */
machine_remainder_end:

	.section .note.GNU-stack, "", @progbits
