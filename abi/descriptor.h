/* What is behind one of a process's descriptors. */
#ifndef PTAP_ABI_DESCRIPTOR_H
#define PTAP_ABI_DESCRIPTOR_H

#include "abi/types.h"

#define PTAP_CURRENT_FOLDER (-100) /* AT_FDCWD, which counts as a descriptor */

struct ptap_socket_address {
    uint8_t bytes[128]; /* a struct sockaddr_storage */
    uint32_t size;      /* 0 if there is none */
};

struct ptap_descriptor {
    int32_t type, protocol; /* of a socket; the type is 0 if they are not known */
    struct ptap_socket_address local, peer;
    char path[4096]; /* as /proc/PID/fd has it */
};

#endif
