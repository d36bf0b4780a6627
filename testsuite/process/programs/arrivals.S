/* Functions that are entered within their first five bytes, each in another way. That instruction
   is also reached from the one before it, so nothing in the code alone gives it away. Each takes a
   number and returns one; arrivals.c calls them. */
.macro function name
	.balign 64, 0xcc
	.globl \name
	.type \name, @function
\name:	.cfi_startproc
.endm
.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

	.text
/* Its address plus one is put on the stack, as Go does with goexit. */
function probed_planted
	nop
	call come_back
	ud2
end probed_planted
function come_back
	add $8, %rsp
	lea 1(%rdi), %eax
	ret
end come_back
function by_planted
	mov planted_at(%rip), %rax
	not %rax
	push %rax
	ret
end by_planted

/* Its return is where the unwinder lands, too. */
function probed_landing
	.cfi_personality 0, __gcc_personality_v0
	.cfi_lsda 0, .Lcall_sites
	push %rbx
	.cfi_adjust_cfa_offset 8
	mov %edi, %ebx
.Lcall:	call unwind_if_odd
.Lback:	add $0x100, %ebx
	inc %ebx
.Lpad:	xchg %ebx, %eax
	pop %rbx
	.cfi_adjust_cfa_offset -8
	ret
end probed_landing
	.set by_landing, probed_landing
	.globl by_landing

/* A switch, with cases in the cold part. */
function by_cold_table
	lea .Lcases(%rip), %rdx
	mov %edi, %eax
	and $1, %edi
	jz 1f
	movslq (%rdx,%rdi,4), %rcx
	add %rdx, %rcx
	jmp *%rcx
1:	jmp probed_cold
end by_cold_table
function probed_cold
	inc %eax
.Lcase:	inc %eax
	inc %eax
	ret
end probed_cold

/* A computed goto, through a pointer in data. */
function probed_pointer
	inc %edi
.Lgoto:	inc %edi
	mov %edi, %eax
	ret
end probed_pointer
function by_pointer
	mov pointer_at(%rip), %rax
	not %rax
	jmp *(%rax)
end by_pointer

/* Another function takes the address of its second instruction. */
function probed_taken
	inc %edi
.Ltaken: inc %edi
	mov %edi, %eax
	ret
end probed_taken
function by_address
	lea .Ltaken(%rip), %rax
	jmp *%rax
end by_address

/* A table of distances from a label, as glibc's printf has. */
function probed_labels
	mov %edi, %eax
	and $1, %edi
	lea .Ldistances(%rip), %rdx
	lea .Lbase(%rip), %rcx
	movslq (%rdx,%rdi,4), %rdx
	add %rdx, %rcx
	jmp *%rcx
.Lbase:	add $0x100, %eax
	inc %eax
.Lfar:	inc %eax
	ret
	.fill 8, 1, 0xf4
end probed_labels
	.set by_labels, probed_labels
	.globl by_labels

/* Nothing shows this one, until it has happened. */
function probed_hidden
	inc %edi
	inc %edi
	mov %edi, %eax
	ret
end probed_hidden
function by_hidden
	mov hidden_at(%rip), %rax
	not %rax
	jmp *%rax
end by_hidden

/* These two take a pointer, and are left and entered again by a signal. */
function probed_fault
	push %rbx
	.cfi_adjust_cfa_offset 8
	mov (%rdi), %ebx
	xchg %ebx, %eax
	pop %rbx
	.cfi_adjust_cfa_offset -8
	ret
end probed_fault

/* read(descriptor, pointer, size) */
function probed_read
	xor %eax, %eax
	syscall
	ret
end probed_read

/* When both are probed, the second instruction is within the first one's window. */
function probed_twice
	mov $0x12345, %eax
	ret
	.fill 8, 1, 0xf4
end probed_twice

/* A window at its start overlaps one at its second instruction. */
function probed_growing
	.rept 8
	inc %edi
	.endr
	mov %edi, %eax
	ret
end probed_growing

/* A jump skips a prefix. */
function probed_prefix
	test %edi, %edi
	jz 1f
	.byte 0x48
1:	dec %edi
	xchg %edi, %eax
	ret
end probed_prefix

/* The program changes the constant, which is in neither of its windows. */
function probed_constant
	mov $0x12345, %ecx
	mov $0x11111, %eax
	add $0x12345, %ecx
	add %ecx, %eax
	add $0x12345, %eax
	ret
end probed_constant

/* No room for anything: data on both sides. */
	.fill 300, 1, 0x06
	.globl cramped
	.type cramped, @function
cramped: ret
	.size cramped, 1
	.fill 300, 1, 0x06

	.section .rodata
	.balign 4
.Lcases: .long probed_cold - .Lcases, .Lcase - .Lcases, 0
.Ldistances: .long 0, .Lfar - .Lbase, 0x7fffffff
.Lcall_sites:
	.byte 0xff, 0xff, 0x01
	.uleb128 2f - 1f
1:	.uleb128 .Lcall - probed_landing, .Lback - .Lcall, .Lpad - probed_landing, 0
2:
	.data
	.balign 8
.Lpointer: .quad .Lgoto
/* Inverted, so that they are no pointers. */
planted_at: .quad 0
pointer_at: .quad 0
hidden_at: .quad 0

	.text
.macro hide from, to, offset
	lea \from(%rip), %rax
	not %rax
	mov %rax, \to(%rip)
	subq $\offset, \to(%rip)
.endm
function hide_addresses
	hide probed_planted, planted_at, 1
	hide .Lpointer, pointer_at, 0
	hide probed_hidden, hidden_at, 2
	ret
end hide_addresses

/* The code ends early in a page, whatever the C library's size, so there is room for relays. */
	.section .fini, "ax"
	.balign 4096
	nop

	.section .note.GNU-stack, "", @progbits
