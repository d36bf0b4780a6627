/* A hook is one thing that happens at one instruction of a traced program. The runner finds the
   hooks in the same way for both hosts. */
#ifndef PTAP_ABI_HOOK_H
#define PTAP_ABI_HOOK_H

/* The hooks at one instruction run in this order. */
enum ptap_hook_kind {
    PTAP_HOOK_SYSCALL_RETURN, /* user host: the instruction before is a system call */
    PTAP_HOOK_RETURNED,       /* a call has come back here: run the returns that tail jumps left */
    PTAP_HOOK_ENTERED,        /* the function of a RETURN site begins */
    PTAP_HOOK_ENTRY,
    PTAP_HOOK_STATEMENT,
    PTAP_HOOK_LOADER, /* the loader has changed its list of objects */
    PTAP_HOOK_CALL,   /* user host: a system call follows that may have to be announced */
    PTAP_HOOK_TRACE,  /* user host: btrace and itrace begin here, if they are on */
    /* This call or jump leads to a RETURNED, so what is noted for its return slot is stale. */
    PTAP_HOOK_CALLING,
    PTAP_HOOK_LOOP, /* kernel host: this jump leads back to the site, and is no new call */
    PTAP_HOOK_TAIL, /* this jump may leave the function for good */
    PTAP_HOOK_RETURN,
    /* User host: the next instruction is a system call. The hook runs on every way into that. */
    PTAP_HOOK_SYSCALL,
};

/* A PTAP_HOOK_CALL and a PTAP_HOOK_SYSCALL have other flags: see calls.h and probed_calls.h in
 * abi/user/. */
enum ptap_hook_flag {
    PTAP_HOOK_HAS_TAILS = 1, /* the site's function has a TAIL hook */
    PTAP_HOOK_GO = 2,
    PTAP_HOOK_LOOP_HEAD = 4, /* an ENTRY in the midst of a function, whose own jumps bypass it */
    PTAP_HOOK_HAS_LOOPS = 8, /* kernel host: the site has a LOOP hook */
    PTAP_HOOK_ONLY_RETURNS = 16, /* kernel host: the instruction does nothing but return */
    PTAP_HOOK_CHOOSY = 32,       /* user host: it is not for every thread that runs the probes */
};

#endif
