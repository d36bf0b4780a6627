/* Code that is hard to patch. Each function takes a number and returns one; shapes.c calls them. */
.macro function name
	.globl \name
	.type \name, @function
\name:	.cfi_startproc
.endm
.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

	.text
/* Packed, with no room for a jump. */
function tiny_1
	ret
end tiny_1
function tiny_3
	mov %edi, %eax
	ret
end tiny_3
function tiny_4
	lea 1(%rdi), %eax
	ret
end tiny_4

/* Too short for a jump, but with padding in reach. */
function hopper
	push %rbx
	.cfi_adjust_cfa_offset 8
	call tiny_4
	pop %rbx
	.cfi_adjust_cfa_offset -8
	ret
1:	mov $1, %eax
	ud2
	.nops 8
end hopper

/* Loops to its own first instruction, and into its first five bytes. */
function looper
	dec %edi
1:	inc %esi
	test $1, %sil
	jnz 1b
	test %edi, %edi
	jg looper
	mov %edi, %eax
	ret
end looper

/* Its neighbour jumps into its second instruction. */
function entered
	inc %edi
.Lside:	inc %edi
	mov %edi, %eax
	ret
end entered
function neighbour
	jmp .Lside
end neighbour

/* Its cold part comes back to its second instruction, and then it leaves through a pointer. */
function chilled
	inc %edi
.Lwarm:	inc %edi
	test $1, %dil
	jnz chilled.cold
	jmp *onward(%rip)
end chilled
function chilled.cold
	add $2, %edi
	jmp .Lwarm
end chilled.cold

/* Entered in the middle by a computed address, which no analysis can foresee. */
function surprised
	inc %edi
	inc %edi
	mov %edi, %eax
	ret
end surprised
function surpriser
	lea surprised(%rip), %rax
	add $2, %rax
	jmp *%rax
end surpriser

function switcher
	lea table(%rip), %rdx
	and $3, %edi
	movslq (%rdx,%rdi,4), %rcx
	add %rdx, %rcx
	xor %eax, %eax
	jmp *%rcx
.L0:	inc %eax
.L1:	inc %eax
.L2:	inc %eax
.L3:	ret
end switcher

/* Every way of naming an address or a target that moving an instruction must mend. */
function relative
	push %rbx
	.cfi_adjust_cfa_offset 8
	lea tiny_4(%rip), %rbx
	push %rbx
	.cfi_adjust_cfa_offset 8
	call *%rbx
	mov %eax, %edi
	call *(%rsp)
	mov %eax, %edi
	push %rdi
	.cfi_adjust_cfa_offset 8
	call *8(%rsp)
	mov %eax, %edi
	mov %rbx, pointer(%rip)
	call *pointer(%rip)
	movl $5, cell(%rip)
	addb $2, cell(%rip)
	add cell(%rip), %eax
	push pointer(%rip)
	pop %rsi
	sub pointer(%rip), %rsi
	movd cell(%rip), %xmm0
	movd %xmm0, %ecx
	add %esi, %eax
	add %ecx, %eax
	mov $3, %ecx
1:	inc %eax
	loop 1b
	jrcxz 2f
	ud2
2:	pop %rcx
	.cfi_adjust_cfa_offset -8
	pop %rcx
	.cfi_adjust_cfa_offset -8
	pop %rbx
	.cfi_adjust_cfa_offset -8
	ret
end relative

/* Keeps values in the red zone, in the flags and in the direction flag. */
function careful
	imul $0x01010101, %rdi, %rdi
	.irp offset, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128
	mov %rdi, -\offset(%rsp)
	.endr
	mov $0x7fffffff, %eax
	add %edi, %eax
	seto %cl
	sets %dl
	stc
	adc %dl, %cl
	movzbl %cl, %eax
	lea -8(%rsp), %rsi
	mov %rax, %rdx
	std
	lodsq
	lodsq
	cld
	add %rdx, %rax
	sub %rsp, %rsi
	add %rsi, %rax
	.irp offset, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128
	add -\offset(%rsp), %rax
	.endr
	mov %rax, %rdx
	shr $32, %rdx
	add %edx, %eax
	ret
end careful

function caller_of_kernel
	mov $39, %eax
	syscall
	test %eax, %eax
	setg %al
	movzbl %al, %eax
	ret
end caller_of_kernel

	.section .rodata
table:	.long .L0 - table, .L1 - table, .L2 - table, .L3 - table
	.data
pointer: .quad 0
onward:	.quad tiny_3
cell:	.long 0

/* The code ends early in a page, whatever the C library's size, so there is room for relays. */
	.section .fini, "ax"
	.balign 4096
	nop

	.section .note.GNU-stack, "", @progbits
