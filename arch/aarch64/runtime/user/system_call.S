/* A handler's system call: see machine/runtime/system_call.h. The number is in x5. With SVE the stack
   holds 32 vectors, and in the room of three more the 17 predicates. */
#include "machine/abi/layout.h"

#include "arch/aarch64/runtime/user/vectors.h"

	.text
	landmark ptap_call_keeping_vectors
	mov x8, x5
	has_wide_vectors x9
	cbnz x9, 1f
	svc #0
	ret

1:	addvl sp, sp, #-32
	addvl sp, sp, #-3
	mov x9, sp
	save_wide_vectors x9
	svc #0
	mov x9, sp
	restore_wide_vectors x9
	addvl sp, x9, #3
	ret

	landmark ptap_save_vectors
	save_vectors x0
	ret

	.section .note.GNU-stack, "", @progbits
