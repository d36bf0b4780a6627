/* What the calling convention does with a thread's stack. Assembly includes this too. */
#ifndef PTAP_MACHINE_ABI_STACK_H
#define PTAP_MACHINE_ABI_STACK_H

/* The bytes below the stack pointer that a function may use without moving it. C uses none, but Go
   keeps its caller's frame pointer there. */
#define PTAP_RED_ZONE 16
/* The bytes that a call instruction pushes, and a return instruction pops. */
#define PTAP_CALL_PUSHES 0
/* A stub moves the stack pointer down by this much, and keeps x16 and x30 at it. */
#define PTAP_STUB_FRAME 32

#endif
