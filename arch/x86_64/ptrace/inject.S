/* The code that is copied into a target to make a system call there. The stack, from low to high:

       sp       the signal mask
       sp+8     rax rdi rsi rdx r10 r8 r9 rcx r11
       sp+80    the flags
       sp+88    where the thread was
       sp+96    256 bytes for the call's data
       sp+352   the red zone
       sp+480   the thread's own frames

   The supervisor stops the thread after the first instruction. The rest runs only if it has died. */
	.section .rodata
	.globl machine_injected_code, machine_injected_end
machine_injected_code:
	syscall
	mov $14, %eax		/* rt_sigprocmask */
	mov $2, %edi		/* SIG_SETMASK */
	mov %rsp, %rsi
	xor %edx, %edx
	mov $8, %r10d
	syscall
	.irp register, rax, rax, rdi, rsi, rdx, r10, r8, r9, rcx, r11
	pop %\register
	.endr
	popfq
	ret $256 + 128
machine_injected_end:

/* The code that moves the rest of a transfer. It changes no flag. The stack:

       sp       the bytes that had been moved before
       sp+8     rdi rsi rdx r10
       sp+40    where the thread was
       sp+48    its stack pointer
       sp+56    the call's data, and then the red zone */
	.globl machine_remainder_code, machine_remainder_end
machine_remainder_code:
	syscall
	mov %rax, %rcx
	bswap %rcx
	movzbl %cl, %ecx
	jrcxz 1f
	mov $0, %eax		/* an error: it is for the next call to report */
1:	pop %rcx
	lea (%rax,%rcx), %rax
	.irp register, rdi, rsi, rdx, r10, rcx, rsp
	pop %\register
	.endr
	jmp *%rcx
machine_remainder_end:

	.section .note.GNU-stack, "", @progbits
