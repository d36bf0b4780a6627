/* The architecture's name, for messages. */
#ifndef PTAP_MACHINE_ABI_NAME_H
#define PTAP_MACHINE_ABI_NAME_H

#define PTAP_MACHINE_NAME "x86-64"

#endif
