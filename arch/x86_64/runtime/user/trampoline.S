/* From a stub to a handler, or to ptap_hit() if there is more to do, and back, with every register
   and flag kept. A stub calls it so:

       lea -128(%rsp), %rsp
       call *trampoline(%rip)
       nopl CALLOUT(%rax)       CALLOUT is the distance from this instruction
       lea 128(%rsp), %rsp

   The program's stack:                    The thread's slot, found through the GS base:

       sp       its own frames                 context     registers first
       sp-128   its red zone                   -1024       struct ptap_thread
       sp-136   the way back to the stub       below       the handler's stack
       sp-144   rcx, for a moment

   Before ptap_committed nothing but rcx is touched: once the supervisor has died, new threads share
   their creator's slot. From ptap_leave on, the slot has all that is needed to finish, so the
   supervisor can take a stopped thread out without running it. */
#include "machine/abi/layout.h"

/* The registers other than rax, rcx and rsp, with their DWARF numbers. */
.macro each_register operation
	\operation rdx, 1
	\operation rsi, 4
	\operation rdi, 5
	\operation rbp, 6
	.irp number, 8, 9, 10, 11, 12, 13, 14, 15
	\operation r\number, \number
	.endr
.endm

.macro save register, number
	mov %\register, 8 * \number(%rcx)
.endm

.macro restore register, number
	mov 8 * \number(%rbx), %\register
.endm

.macro landmark name
	.globl \name
	.hidden \name
\name:
.endm

/* The supervisor has blocked the thread's signals, and takes the thread over at the end of this
   system call, which does nothing unless the supervisor turns it into another. */
.macro report name
	mov $14, %eax				/* rt_sigprocmask */
	mov $2, %edi				/* SIG_SETMASK */
	mov $0, %esi
	mov $0, %edx
	mov $8, %r10d
	syscall
	landmark \name
.endm

/* Should it have died, the thread sends itself the signal that it is owed, and gets its mask back.
   The context is in rbx. No flag is changed, and no stack used. */
.macro recover
	mov PTAP_THREAD_OWED(%rbx), %ecx
	jrcxz 1f
	movl $0, PTAP_THREAD_OWED(%rbx)		/* another report may follow */
	mov $39, %eax				/* getpid */
	syscall
	mov %eax, %edi
	mov $186, %eax				/* gettid */
	syscall
	mov %eax, %esi
	lea PTAP_THREAD_OWED_SIGNAL(%rbx), %r10
	mov (%r10), %edx
	mov $297, %eax				/* rt_tgsigqueueinfo */
	syscall
1:	mov $14, %eax
	mov $2, %edi
	lea PTAP_THREAD_MASK(%rbx), %rsi
	mov $0, %edx
	mov $8, %r10d
	syscall
.endm

/* The registers that a report changes. */
.macro each_of_report operation
	\operation rax, 0
	\operation rdx, 1
	\operation rcx, 2
	\operation rbx, 3
	\operation rsi, 4
	\operation rdi, 5
	\operation r10, 10
	\operation r11, 11
.endm

.macro save_by_segment register, number
	mov %\register, %gs:8 * \number
.endm

.macro restore_by_segment register, number
	mov %gs:8 * \number, %\register
.endm

	.text
/* Every step ends with a jump to here: see runner/ptrace/signals/steps.c. */
	landmark ptap_step_end
	each_of_report save_by_segment
	report ptap_stepped
	mov %gs:PTAP_THREAD_SELF, %rbx
	recover
	each_of_report restore_by_segment
	jmp *%gs:PTAP_THREAD_STEP_NEXT

	.balign 64
.Lpass:	landmark ptap_enter_first
	pop %rcx
	ret

	.balign 16
	landmark ptap_enter
	push %rcx
	movzbl ptap_user_host + 3(%rip), %ecx	/* the gate */
	lea -PTAP_GATE_CLOSED(%rcx), %ecx
	jrcxz .Lpass
	mov %gs:PTAP_THREAD_SELF, %rcx
	jrcxz .Lpass

	landmark ptap_committed
	save rax, 0
	lahf
	seto %al
	mov %eax, PTAP_THREAD_FLAGS(%rcx)
	pop %rax
	save rax, 2
	save rbx, 3
	each_register save
	lea 8 + PTAP_RED_ZONE(%rsp), %rax
	save rax, 7
	mov (%rsp), %rsi
	mov %rsi, PTAP_THREAD_RESUME(%rcx)
	movslq 3(%rsi), %rax
	add %rax, %rsi
	mov PTAP_CALLOUT_ADDRESS(%rsi), %rax
	save rax, 16
	mov PTAP_CALLOUT_BIAS(%rsi), %rax
	mov %rax, PTAP_CONTEXT_BIAS(%rcx)
	mov %rcx, %rdi
	mov %rcx, %rbx
	mov %rsp, %rbp
	lea -PTAP_THREAD_SIZE(%rcx), %rsp
	cmpb $PTAP_ONLY_RUN, PTAP_CALLOUT_SHORTCUT(%rsi)
	jne .Lmore
.Lrun:
	cmpl $PTAP_RUNNING, ptap_status(%rip)
	jne .Lhandled
	mov PTAP_CALLOUT_SITE(%rsi), %rax
	mov %rax, PTAP_CONTEXT_SITE(%rcx)
	call *(%rax)				/* the site's handler */
.Lhandled:
	cmpl $0, PTAP_THREAD_ATTENTION(%rbx)

	landmark ptap_leave
	jne .Lattend
.Lrestore:
	mov %rbp, %rsp
	mov PTAP_THREAD_FLAGS(%rbx), %eax
	add $127, %al				/* the overflow flag */
	sahf
	restore rax, 0
	restore rcx, 2
	each_register restore
	restore rbx, 3
	ret

.Lattend:
	mov PTAP_THREAD_FINISH(%rbx), %rax
	test %rax, %rax
	jz 1f
	call *%rax
1:	movl $0, PTAP_THREAD_ATTENTION(%rbx)
	report ptap_attended
	recover
	jmp .Lrestore
	landmark ptap_enter_end

/* The other shortcuts are for a call whose frame is not older than the probes. */
.Lmore:
	jb .Lelaborate
	lea 8 + PTAP_RED_ZONE(%rbp), %rax
	cmp PTAP_THREAD_OLD_FRAMES_END(%rbx), %rax
	jae 1f
	cmp PTAP_THREAD_OLD_FRAMES(%rbx), %rax
	jae .Lelaborate
1:	cmpb $PTAP_ENTER_AND_RUN, PTAP_CALLOUT_SHORTCUT(%rsi)
	jb .Lreturn
	ja .Lhandled
	add $PTAP_ACTION_SIZE, %rsi
	jmp .Lrun
.Lreturn:
	.reloc ., R_X86_64_NONE, 1f		/* see machine/runtime/access.h */
	mov (%rax), %rax
	save rax, 16
	jmp .Lrun
	.pushsection ptap_fixups, "a"
	.balign 4
1:	.long .Lreturn - ., .Lhandled - .
	.popsection

.Lelaborate:
	call ptap_hit
	jmp .Lhandled

/* An inlay calls ptap_midway, on the handler's stack and with the context complete, to go on in the
   midst of its handler: see arch/x86_64/patch/inlay.c. The two calls are there for the processor to
   foresee the two returns. */
	landmark ptap_midway_first
	mov %gs:PTAP_THREAD_STEP_SPILL, %rsp
	jmp *%gs:PTAP_THREAD_STEP_NEXT
	landmark ptap_midway
	lea 8(%rsp), %rsp
	call ptap_midway_first
	landmark ptap_midway_end
	lea PTAP_THREAD_SIZE(%rsp), %rbx
	cmpq $0, PTAP_THREAD_FINISH(%rbx)	/* the helper has no stack of the program's */
	jne .Lhandled
	mov 8 * 7(%rbx), %rbp
	sub $8 + PTAP_RED_ZONE, %rbp
	mov PTAP_THREAD_RESUME(%rbx), %rax
	mov %rax, (%rbp)
	jmp .Lhandled

/* The context is in rdi, and the function in rcx. */
	landmark ptap_run_on_own_stack
	push %rbp
	mov %rsp, %rbp
	lea -PTAP_THREAD_SIZE(%rdi), %rsp
	call *%rcx
	leave
	ret

	.section .note.GNU-stack, "", @progbits
