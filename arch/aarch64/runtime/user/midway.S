/* Where a handler returns to if an inlay has gone on in it: see arch/aarch64/patch/inlay.c. The inlay
   has left out the handler's pushes, so no register but the stack pointer can be relied on. */
#include "machine/abi/layout.h"

#include "arch/aarch64/runtime/user/vectors.h"

	.text
	landmark ptap_midway_first
	landmark ptap_midway
	landmark ptap_midway_end
	add x19, sp, #PTAP_THREAD_SIZE
	mov x21, #0				/* see .Lkeep_vectors in trampoline.S */
	b ptap_handled

	.section .note.GNU-stack, "", @progbits
