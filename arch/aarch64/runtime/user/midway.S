/* From an inlay into the midst of its handler. No stub has an inlay yet, so there is no code here. */
#include "arch/aarch64/runtime/user/vectors.h"

	.text
	landmark ptap_midway_first
	landmark ptap_midway
	landmark ptap_midway_end

	.section .note.GNU-stack, "", @progbits
