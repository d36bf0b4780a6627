/* From a stub to a handler, or to ptap_hit() if there is more to do, and back, with every register
   and flag kept. A stub calls it so:

       stp x16, x30, [sp, #-32]!
       adr x16, CALLOUT
       ldr x30, trampoline
       blr x30
       ldp x16, x30, [sp], #32

   The program's stack:                    The thread's slot, found by its key:

       sp       its own frames                 context     registers first; in x19
       sp-16    its red zone                   -1024       struct ptap_thread; at sp
       sp-32    x16 and x30                    below       the handler's stack
       sp-64    x14, x15 and x17, at first     -17408      a signal frame, when one is needed

   Before ptap_committed the slot is not touched: once the supervisor has died, a forked child shares
   its creator's. From ptap_leave on, the slot has all that is needed to finish, so the supervisor can
   take a stopped thread out without running it. arch/aarch64/ptrace/frames.c counts the instructions
   from ptap_enter_first to just after ptap_enter. */
#include "machine/abi/layout.h"
#include "machine/abi/signal_frame.h"

#include "arch/aarch64/runtime/user/vectors.h"

#define THREAD(field) (PTAP_THREAD_##field + PTAP_THREAD_SIZE)
#define BORROWED_SIZE 32
#define RESUME_DISTANCE 4 /* STUB_RESUME_DISTANCE */

.macro borrow
	stp x14, x15, [sp, #-BORROWED_SIZE]!
	str x17, [sp, #16]
.endm

.macro find_host
	adrp x15, ptap_user_host
	add x15, x15, #:lo12:ptap_user_host
.endm

/* From the host in x15 to the struct ptap_thread in x17: see machine/abi/contexts.h. */
.macro find_thread absent
	ldp x14, x15, [x15, #PTAP_HOST_SPACE_KEY]
	ldr x14, [x14]
	mrs x17, tpidr_el0
	eor x14, x14, x17
	ubfx x17, x14, #PTAP_KEY_SHIFT, #PTAP_KEY_BITS
	add x15, x15, x17, lsl #4
1:	ldr x17, [x15], #PTAP_KEY_ENTRY_SIZE
	cbz x17, \absent
	eor x17, x17, x14
	cbnz x17, 1b
	ldur x17, [x15, #-8]
.endm

/* The registers that the trampoline neither borrows nor finds in the stub's frame, but for x18 and x19. */
.macro each_pair operation, base
	\operation x0, x1, [\base]
	\operation x2, x3, [\base, #8 * 2]
	\operation x4, x5, [\base, #8 * 4]
	\operation x6, x7, [\base, #8 * 6]
	\operation x8, x9, [\base, #8 * 8]
	\operation x10, x11, [\base, #8 * 10]
	\operation x12, x13, [\base, #8 * 12]
	\operation x20, x21, [\base, #8 * 20]
	\operation x22, x23, [\base, #8 * 22]
	\operation x24, x25, [\base, #8 * 24]
	\operation x26, x27, [\base, #8 * 26]
	\operation x28, x29, [\base, #8 * 28]
.endm

/* Fills the context of the thread in x17, and notes x30 as where to resume. It leaves the context in
   x19, the thread in x2, and the program's stack pointer in x3. */
.macro save_program
	add x17, x17, #PTAP_THREAD_SIZE
	each_pair stp, x17
	stp x18, x19, [x17, #8 * 18]
	mov x19, x17
	ldp x14, x15, [sp]
	ldr x17, [sp, #16]
	ldp x0, x1, [sp, #BORROWED_SIZE]
	add x3, sp, #BORROWED_SIZE + PTAP_STUB_FRAME
	stp x14, x15, [x19, #8 * 14]
	stp x0, x17, [x19, #8 * 16]
	stp x1, x3, [x19, #8 * 30]
	sub x2, x19, #PTAP_THREAD_SIZE
	mrs x0, nzcv
	str x30, [x2, #THREAD(RESUME)]
	str w0, [x2, #THREAD(FLAGS)]
.endm

/* The supervisor has blocked the thread's signals, and takes the thread over at the end of this
   system call, which does nothing unless the supervisor turns it into another. It cannot set x7
   there, so that has the program's value. */
.macro report name
	bl .Lkeep_vectors
	ldr x7, [x19, #8 * 7]
	mov x8, #135				/* rt_sigprocmask */
	mov x0, #2				/* SIG_SETMASK */
	mov x1, #0
	mov x2, #0
	mov x3, #8
	svc #0
	landmark \name
.endm

	.text
/* Every step ends with a jump to here, with a stub's frame, and with where to go on in x16: see
   runner/ptrace/signals/steps.c. */
	landmark ptap_step_end
	borrow
	find_host
	find_thread 2f
2:	str x16, [x17, #THREAD(STEP_NEXT)]
	sub x30, x16, #RESUME_DISTANCE
	save_program
	mov sp, x3
	report ptap_stepped
	str x7, [x19, #8 * 7]
	b .Lrecover

	.balign 64
	landmark ptap_enter_first
.Lclosed:
	cbz x16, .Lsearch
.Lpassing:
	cbz x16, .Lcommitted
	ldr x17, [sp, #16]
	ldp x14, x15, [sp], #BORROWED_SIZE
	ret

/* Goes to the address in x16 with the program's own registers, from a stub's frame, whether or not
   there is a supervisor. From here on it is a hit with no callout. */
	landmark ptap_leap
	sub x30, x16, #RESUME_DISTANCE
	mov x16, #0

	landmark ptap_enter
	borrow
	find_host
	ldr w14, [x15, #PTAP_HOST_GATE]
	tbnz w14, #PTAP_GATE_CLOSED_BIT, .Lclosed
.Lsearch:
	find_thread .Lpassing
	ldr x14, [x17, #THREAD(SELF)]
	cbz x14, .Lpassing

.Lcommitted:
	landmark ptap_committed
	save_program
	mov sp, x2
	cbz x16, .Lleap
	ldp x0, x1, [x16, #PTAP_CALLOUT_ADDRESS]	/* and the bias */
	str x0, [x19, #8 * 32]
	str x1, [x19, #PTAP_CONTEXT_BIAS]
	mov x0, x19
	ldrb w2, [x16, #PTAP_CALLOUT_SHORTCUT]
	cmp w2, #PTAP_ONLY_RUN
	b.ne .Lmore
.Lrun:
	adrp x1, ptap_status
	add x1, x1, #:lo12:ptap_status
	ldar w1, [x1]
	cmp w1, #PTAP_RUNNING
	b.ne .Lhandled
	ldr x1, [x16, #PTAP_CALLOUT_SITE]
	str x1, [x19, #PTAP_CONTEXT_SITE]
	ldr x1, [x1]				/* the site's handler */
	blr x1
/* An inlay that has gone on in its handler ends here too: see midway.S. */
.Lhandled:
	landmark ptap_handled
	ldr w0, [sp, #THREAD(ATTENTION)]

	landmark ptap_leave
	cbnz w0, .Lattend
	ldr x30, [sp, #THREAD(RESUME)]
	ldr w0, [sp, #THREAD(FLAGS)]
	msr nzcv, x0
	ldp x0, x17, [x19, #8 * 16]
	ldp x1, x2, [x19, #8 * 30]
	stp x0, x1, [x2, #-PTAP_STUB_FRAME]!
	mov sp, x2
	each_pair ldp, x19
	ldp x14, x15, [x19, #8 * 14]
	ldp x18, x19, [x19, #8 * 18]
	ret

.Lleap:
	ldr w0, [sp, #THREAD(ATTENTION)]
	cbnz w0, .Lattend
	sub sp, sp, #PTAP_FRAME_DEPTH
	bl .Lkeep_vectors
	mov x8, #135
	mov x0, #0				/* SIG_BLOCK */
	mov x1, #0
	add x2, x21, #PTAP_FRAME_MASK
	mov x3, #8
	svc #0
	b .Lreturn_by_frame

.Lattend:
	ldr x0, [sp, #THREAD(FINISH)]
	cbz x0, 1f
	blr x0
1:	str wzr, [sp, #THREAD(ATTENTION)]
	report ptap_attended

/* Should the supervisor have died, the thread sends itself the signal that it is owed, and gets its
   mask back. */
.Lrecover:
	sub x20, x19, #PTAP_THREAD_SIZE
	sub x0, x20, #PTAP_FRAME_DEPTH
	mov sp, x0
	cmp x21, x0
	b.eq 1f
	bl .Lkeep_vectors
1:	ldr x0, [x20, #THREAD(MASK)]
	str x0, [x21, #PTAP_FRAME_MASK]
	ldr w0, [x20, #THREAD(OWED)]
	cbz w0, .Lreturn_by_frame
	str wzr, [x20, #THREAD(OWED)]
	mov x8, #178				/* gettid */
	svc #0
	mov x1, x0
	mov x8, #172				/* getpid */
	svc #0
	add x3, x20, #THREAD(OWED_SIGNAL)
	ldr w2, [x3]
	mov x8, #240				/* rt_tgsigqueueinfo */
	svc #0

/* The frame is at the stack pointer, and has its mask and its vectors. */
.Lreturn_by_frame:
	add x0, sp, #PTAP_FRAME_REGISTERS
	mov x1, #0
1:	ldr x2, [x19, x1, lsl #3]
	str x2, [x0], #8
	add x1, x1, #1
	tbz x1, #5, 1b
	sub x20, x19, #PTAP_THREAD_SIZE
	ldr x1, [x20, #THREAD(RESUME)]
	add x1, x1, #RESUME_DISTANCE
	ldr w2, [x20, #THREAD(FLAGS)]
	stp x1, x2, [x0]
	mov w0, #-1
	str w0, [sp, #PTAP_FRAME_STACK_FLAGS]
	mov x8, #139				/* rt_sigreturn */
	svc #0

/* Puts the vectors in the frame, since a system call clears those of SVE. Only then does x21 get the
   frame's address, by which the supervisor knows that it has to put them back. */
.Lkeep_vectors:
	sub x0, x19, #PTAP_THREAD_SIZE
	sub x0, x0, #PTAP_FRAME_DEPTH
	mov x1, #PTAP_VECTOR_RECORD_HEADER & 0xffff
	movk x1, #PTAP_VECTOR_RECORD_HEADER >> 16 & 0xffff, lsl #16
	movk x1, #PTAP_VECTOR_RECORD_HEADER >> 32, lsl #32
	str x1, [x0, #PTAP_FRAME_VECTOR_RECORD]
	add x1, x0, #PTAP_FRAME_VECTOR_STATUS
	mrs x2, fpsr
	mrs x3, fpcr
	stp w2, w3, [x1], #8
	save_vectors x1
	str xzr, [x1]
	has_wide_vectors x2
	cbz x2, 1f
	rdvl x2, #1
	str x2, [x0, #PTAP_FRAME_WIDE_LENGTH]
	add x2, x0, #PTAP_FRAME_WIDE_REGISTERS
	save_wide_vectors x2
	addpl x2, x2, #17
	add x2, x2, #15
	and x2, x2, #-16
	str xzr, [x2]
	/* Vectors of more than 896 bits do not fit in a plain frame, and only the supervisor has them. */
	sub x3, x2, x0
	mov x4, #PTAP_FRAME_LIMIT - 16
	cmp x3, x4
	b.hi 1f
	sub x2, x2, x1
	mov w3, #PTAP_WIDE_RECORD_MAGIC & 0xffff
	movk w3, #PTAP_WIDE_RECORD_MAGIC >> 16, lsl #16
	stp w3, w2, [x1]
1:	mov x21, x0
	ret
	landmark ptap_enter_end

/* The other shortcuts are for a call whose frame is not older than the probes. */
.Lmore:
	b.lo .Lelaborate
	ldp x4, x5, [sp, #THREAD(OLD_FRAMES)]
	cmp x3, x5
	ccmp x3, x4, #0, lo
	b.hs .Lelaborate
	cmp w2, #PTAP_ENTER_AND_RUN
	b.lo .Lreturn
	b.hi .Lhandled
	add x16, x16, #PTAP_ACTION_SIZE
	b .Lrun
.Lreturn:
	ldr x1, [x19, #8 * 30]
	and x1, x1, #0xffffffffffff		/* see machine/runtime/returns.h */
	str x1, [x19, #8 * 32]
	b .Lrun

.Lelaborate:
	mov x1, x16
	bl ptap_hit
	b .Lhandled

/* The context is in x0, and the function in x3. */
	landmark ptap_run_on_own_stack
	stp x29, x30, [sp, #-16]!
	mov x29, sp
	sub sp, x0, #PTAP_THREAD_SIZE
	blr x3
	mov sp, x29
	ldp x29, x30, [sp], #16
	ret

	.section .note.GNU-stack, "", @progbits
