/* For assembly: saving and restoring the vector registers, in the order in which Linux has them. */
#ifndef PTAP_ARCH_AARCH64_RUNTIME_USER_VECTORS_H
#define PTAP_ARCH_AARCH64_RUNTIME_USER_VECTORS_H

// clang-format off
	.arch_extension sve

/* v0 to v31. It leaves `base` after them. */
.macro save_vectors base
	st1 {v0.2d-v3.2d}, [\base], #64
	st1 {v4.2d-v7.2d}, [\base], #64
	st1 {v8.2d-v11.2d}, [\base], #64
	st1 {v12.2d-v15.2d}, [\base], #64
	st1 {v16.2d-v19.2d}, [\base], #64
	st1 {v20.2d-v23.2d}, [\base], #64
	st1 {v24.2d-v27.2d}, [\base], #64
	st1 {v28.2d-v31.2d}, [\base], #64
.endm

/* `operation` is ldr or str. It leaves `base` at the predicates, which the register FFR follows. */
.macro each_wide_vector operation, base
	.irp number, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	\operation z\number, [\base, #\number, mul vl]
	.endr
	addvl \base, \base, #16
	addvl \base, \base, #16
.endm

.macro each_predicate operation, base
	.irp number, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
	\operation p\number, [\base, #\number, mul vl]
	.endr
.endm

.macro save_wide_vectors base
	each_wide_vector str, \base
	each_predicate str, \base
	rdffr p0.b
	str p0, [\base, #16, mul vl]
	ldr p0, [\base]
.endm

.macro restore_wide_vectors base
	each_wide_vector ldr, \base
	ldr p0, [\base, #16, mul vl]
	wrffr p0.b
	each_predicate ldr, \base
.endm

/* Sets the register to 0 unless the processor has SVE. */
.macro has_wide_vectors register
	adrp \register, ptap_user_host
	add \register, \register, #:lo12:ptap_user_host
	ldr \register, [\register, #PTAP_HOST_WIDE_VECTORS]
.endm

.macro landmark name
	.globl \name
	.hidden \name
\name:
.endm
// clang-format on

#endif
