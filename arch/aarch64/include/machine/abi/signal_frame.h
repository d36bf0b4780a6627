/* The frame that rt_sigreturn reads at the stack pointer. No branch goes far without a register to
   hold its target, so ptap's code builds such a frame where it must restore them all. Assembly
   includes this too. */
#ifndef PTAP_MACHINE_ABI_SIGNAL_FRAME_H
#define PTAP_MACHINE_ABI_SIGNAL_FRAME_H

#define PTAP_FRAME_STACK_FLAGS                                                                     \
    152 /* a value that is not valid leaves the signal stack as it is                              \
         */
#define PTAP_FRAME_MASK 168
#define PTAP_FRAME_REGISTERS 312 /* x0 to x30, sp, pc and pstate */
#define PTAP_FRAME_PC 568
#define PTAP_FRAME_VECTOR_RECORD 592 /* a header, fpsr, fpcr, and v0 to v31 */
#define PTAP_FRAME_VECTOR_STATUS 600
#define PTAP_FRAME_WIDE_RECORD                                                                     \
    1120 /* a header or 0, the length of a vector, and SVE's registers                             \
          */
#define PTAP_FRAME_WIDE_LENGTH 1128
#define PTAP_FRAME_WIDE_REGISTERS 1136
#define PTAP_FRAME_LIMIT 4688

#define PTAP_VECTOR_RECORD_HEADER 0x21046508001 /* its size above its magic number */
#define PTAP_WIDE_RECORD_MAGIC 0x53564501

/* The trampoline's frame lies this far below the struct ptap_thread, on the handler's stack. */
#define PTAP_FRAME_DEPTH 16384

#endif
