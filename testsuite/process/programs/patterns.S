/* hold_patterns(state, seen): loads every general register with a pattern, the flags with its
   third argument, and the x87 and vector registers from the XSAVE area `state`; then passes
   checkpoint() a thousand times; then stores all of them in `seen`:

       seen       an XSAVE area
       seen-8     the flags
       seen-16    r15, and so on down to rax

   XSAVE_PARTS are x87, SSE, AVX and AVX-512. */
#define XSAVE_PARTS 0xe7
#define REGISTERS rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15

	.text
	.globl checkpoint
	.type checkpoint, @function
checkpoint:
	.cfi_startproc
	.nops 5
	ret
	.cfi_endproc
	.size checkpoint, . - checkpoint
	.nops 8

	.globl hold_patterns
	.type hold_patterns, @function
hold_patterns:
	.irp register, rbx, rbp, r12, r13, r14, r15, rsi, rdx
	push %\register
	.endr
	mov $XSAVE_PARTS, %eax
	xor %edx, %edx
	xrstor (%rdi)
	popfq
	pattern = 0
	.irp register, REGISTERS
	pattern = pattern + 0x0101010101010101
	movabs $pattern, %\register
	.endr
	.rept 1000
	call checkpoint
	.endr
	xchg (%rsp), %r15
	mov %r14, -24(%r15)
	pop -16(%r15)
	pushfq
	pop -8(%r15)
	offset = -128
	.irp register, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13
	mov %\register, offset(%r15)
	offset = offset + 8
	.endr
	mov $XSAVE_PARTS, %eax
	xor %edx, %edx
	xsave (%r15)
	fninit
	push $0x1f80
	ldmxcsr (%rsp)
	.irp register, rax, r15, r14, r13, r12, rbp, rbx
	pop %\register
	.endr
	ret
	.size hold_patterns, . - hold_patterns

	.section .note.GNU-stack, "", @progbits
