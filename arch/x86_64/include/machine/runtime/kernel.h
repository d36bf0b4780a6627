/* What the kernel lets a module do on this machine. */
#ifndef PTAP_MACHINE_RUNTIME_KERNEL_H
#define PTAP_MACHINE_RUNTIME_KERNEL_H

#define PTAP_KERNEL_CAN_STEP 1    /* single-step a thread, and go on after a watchpoint */
#define PTAP_KERNEL_HAS_WINDOWS 0 /* only parts of a large stack can be used */
#define PTAP_MACHINE_KBUILD_FLAGS ""
#define PTAP_MACHINE_UNUSED_SOURCES /* parts of their paths */

#endif
