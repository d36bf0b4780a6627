/* The architecture's names, and those that Linux gives to its features. */
#ifndef PTAP_MACHINE_ABI_NAME_H
#define PTAP_MACHINE_ABI_NAME_H

#define PTAP_MACHINE_NAME "arm64"     /* for messages */
#define PTAP_MACHINE_UNAME "aarch64"  /* as uname prints it, and -a takes it */
#define PTAP_MACHINE_IN_LINUX "arm64" /* as kbuild and a script's `arch` have it */

/* The field of /proc/PID/status, and the start of its value, that tell of a shadow stack. Linux has
   no such field for arm64's guarded control stack, so these match nothing. */
#define PTAP_SHADOW_STACK_FIELD "Thread_features"
#define PTAP_SHADOW_STACK_VALUE "\tgcs"

#endif
