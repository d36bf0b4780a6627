/* How this architecture's ELF files are marked, and where its libraries lie. */
#ifndef PTAP_MACHINE_BINARY_FILES_H
#define PTAP_MACHINE_BINARY_FILES_H

#include <elf.h>

enum {
    ELF_MACHINE = EM_AARCH64,
    ELF_RELATIVE_RELOCATION = R_AARCH64_RELATIVE,
    LOADER_CACHE_FLAGS = 0x0a03, /* of its libraries' lines in /etc/ld.so.cache */
};

/* Subfolders in which glibc's loader may look before 2.37, depending on the processor. */
#define GLIBC_OLD_VARIANTS "aarch64", "atomics"

/* Where each dynamic loader looks last. */
#define GLIBC_LIBRARY_FOLDERS                                                                      \
    "/lib/aarch64-linux-gnu:/usr/lib/aarch64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib"
#define MUSL_LIBRARY_FOLDERS                                                                       \
    "/lib/aarch64-linux-musl:/usr/lib/aarch64-linux-musl:/lib:/usr/local/lib:/usr/lib"

#endif
