/* The functions that are probed: long f(long a, long b) returns a + b. They are in assembly because
   a uprobe's cost depends on the first instruction. The kernel emulates a `push`; most others it
   steps out of line, which takes a second trap. */
	.text

	.p2align 4
	.globl ordinary
	.type ordinary, @function
ordinary:
	.cfi_startproc
	mov %rdi, %rax
	add %rsi, %rax
	ret
	.cfi_endproc
	.size ordinary, . - ordinary

	.p2align 4
	.globl pushing
	.type pushing, @function
pushing:
	.cfi_startproc
	push %rbx
	.cfi_def_cfa_offset 16
	.cfi_offset %rbx, -16
	lea (%rdi,%rsi), %rbx
	mov %rbx, %rax
	pop %rbx
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
	.size pushing, . - pushing

	.p2align 4

	.section .note.GNU-stack, "", @progbits
