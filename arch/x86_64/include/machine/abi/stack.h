/* What the calling convention does with a thread's stack. Assembly includes this too. */
#ifndef PTAP_MACHINE_ABI_STACK_H
#define PTAP_MACHINE_ABI_STACK_H

/* The bytes below the stack pointer that a function may use without moving it. */
#define PTAP_RED_ZONE 128
/* The bytes that a call instruction pushes, and a return instruction pops. */
#define PTAP_CALL_PUSHES 8

#endif
