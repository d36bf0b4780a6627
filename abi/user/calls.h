/* The system calls of a target that the supervisor must see: those that change its user or its
   name, filter its calls or confine it otherwise, lock its memory, take the slot register or a
   shadow stack, make a child of which no tracer is to be told, begin to trace, or put code in its
   memory. The slot register is the one through which the trampoline finds a thread's slot. */
#ifndef PTAP_ABI_USER_CALLS_H
#define PTAP_ABI_USER_CALLS_H

#include "abi/user/call_kinds.h"

/* The flags of a PTAP_HOOK_CALL. */
enum {
    PTAP_CALL_HAS_ARGUMENTS = 1, /* the first four arguments are in their registers already */
    PTAP_CALL_HAS_ARGUMENT = 8,  /* the first argument is in its register already */
    PTAP_CALL_SHIFT = 4, /* above these bits is the call's number, or one of the following */
    /* No hook, but a note of calls that cannot have one: of opens only, or of any kind. */
    PTAP_CALL_UNSEEN_OPEN = 0xffc,
    PTAP_CALL_UNSEEN = 0xffd,
    PTAP_CALL_ANY = 0xffe, /* the number is in its register */
    /* There is no call, but an instruction that reads or sets the slot register. */
    PTAP_CALL_USES_SLOT_REGISTER = 0xfff,
};

/* A process can rename any of its threads by writing to a file whose name ends so. */
#define PTAP_NAME_FILE "comm"

#endif
