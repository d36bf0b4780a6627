/* What is behind a descriptor of another process. */
#ifndef PTAP_SUPPORT_PROC_DESCRIPTOR_H
#define PTAP_SUPPORT_PROC_DESCRIPTOR_H

#include "abi/descriptor.h"

#include <sys/types.h>

/* Fills in a zeroed `found`. False if the thread has no such descriptor. */
bool descriptor_describe(pid_t process, pid_t thread, int descriptor,
                         struct ptap_descriptor *found);

/* Whether the path of some file that the thread has open ends so, or that cannot be told. */
bool descriptor_may_have_suffix(pid_t thread, const char *suffix);

#endif
