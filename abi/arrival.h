/* For itrace and btrace: how control came to an instruction. */
#ifndef PTAP_ABI_ARRIVAL_H
#define PTAP_ABI_ARRIVAL_H

enum ptap_arrival {
    PTAP_ARRIVAL_NONE, /* from the one before it */
    PTAP_ARRIVAL_BRANCH,
    PTAP_ARRIVAL_JUMP,
    PTAP_ARRIVAL_INDIRECT_JUMP,
    PTAP_ARRIVAL_CALL,
    PTAP_ARRIVAL_RETURN,
    PTAP_ARRIVAL_SIGNAL,
    PTAP_ARRIVAL_SIGRETURN,
};

#endif
