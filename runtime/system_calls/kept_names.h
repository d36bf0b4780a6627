/* Names of descriptors that a thread has lately asked for. To ask the kernel costs several times
   the call that is being traced. tapset/kept_names.stp sees the calls that change a name; any other
   change, such as a rename by an untraced process, shows within 10 ms. */
#ifndef PTAP_RUNTIME_SYSTEM_CALLS_KEPT_NAMES_H
#define PTAP_RUNTIME_SYSTEM_CALLS_KEPT_NAMES_H

#include "runtime/core/context.h"

struct ptap_kept_name {
    int64_t space, time;
    int32_t task, descriptor;
    uint32_t changes;
    uint32_t length; /* 0 until the name is known */
    char text[224];
};

/* If it has no length, the caller may fill it in. NULL after an error. */
struct ptap_kept_name *ptap_kept_name(struct ptap_context *context, int descriptor);

/* These hold for every thread and process, since several can share their descriptors. */
void ptap_forget_name(int descriptor);
void ptap_forget_names(void);

#endif
