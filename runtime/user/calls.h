/* The system calls of a target that the supervisor must see: those that change its user or its
   name, filter its calls or confine it otherwise, lock its memory, take the GS register or a shadow
   stack, make a child of which no tracer is to be told, or begin to trace. */
#ifndef PTAP_RUNTIME_USER_CALLS_H
#define PTAP_RUNTIME_USER_CALLS_H

#include "runtime/abi.h"

/* The flags of a PTAP_ACTION_CALL. */
enum {
    PTAP_CALL_HAS_ARGUMENT = 8, /* the first argument is in its register already */
    PTAP_CALL_SHIFT = 4,        /* above these bits is the call's number, or one of the next two */
    PTAP_CALL_ANY = 0xffe,      /* the number is in its register */
    PTAP_CALL_USES_GS = 0xfff,  /* no call, but an instruction that reads or sets the GS base */
};

/* x86-64's numbers. */
static inline bool ptap_call_is_announced(long number, bool has_argument, long argument)
{
    switch (number) {
    case 105: /* setuid */
    case 106: /* setgid */
    case 113: /* setreuid */
    case 114: /* setregid */
    case 117: /* setresuid */
    case 119: /* setresgid */
    case 151: /* mlockall */
    case 155: /* pivot_root */
    case 161: /* chroot */
    case 272: /* unshare */
    case 308: /* setns */
    case 317: /* seccomp */
    case 446: /* landlock_restrict_self */
        return true;
    case 56: /* clone: CLONE_UNTRACED */
        return !has_argument || argument & 0x800000;
    case 101: /* ptrace: PTRACE_TRACEME, PTRACE_ATTACH, PTRACE_SEIZE */
        return !has_argument || argument == 0 || argument == 16 || argument == 0x4206;
    case 157: /* prctl: PR_SET_NAME, PR_SET_SECCOMP, PR_SET_SYSCALL_USER_DISPATCH */
        return !has_argument || (int)argument == 15 || (int)argument == 22 || (int)argument == 59;
    case 158: /* arch_prctl: ARCH_SET_GS, ARCH_GET_GS, ARCH_SHSTK_ENABLE */
        return !has_argument || (int)argument == 0x1001 || (int)argument == 0x1004 ||
               (int)argument == 0x5001;
    default:
        return false;
    }
}

#endif
