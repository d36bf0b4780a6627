/* How to tell that a kernel was configured for this machine. */
#ifndef PTAP_MACHINE_KERNEL_CONFIGURATION_H
#define PTAP_MACHINE_KERNEL_CONFIGURATION_H

#define KERNEL_MACHINE_OPTION "CONFIG_ARM64"

#endif
