/* How this architecture's ELF files are marked, and where its libraries lie. */
#ifndef PTAP_MACHINE_BINARY_FILES_H
#define PTAP_MACHINE_BINARY_FILES_H

#include <elf.h>

enum {
    ELF_MACHINE = EM_AARCH64,
    ELF_RELATIVE_RELOCATION = R_AARCH64_RELATIVE,
    ELF_ADDRESS_RELOCATION = R_AARCH64_GLOB_DAT,
    ELF_STUB_RELOCATION = R_AARCH64_JUMP_SLOT,
    ELF_RESOLVER_RELOCATION = R_AARCH64_IRELATIVE,
    ELF_THREAD_OFFSET_RELOCATION = R_AARCH64_TLS_TPREL,
    ELF_THREAD_MODULE_RELOCATION = R_AARCH64_TLS_DTPMOD,
    ELF_THREAD_DESCRIPTOR_RELOCATION = R_AARCH64_TLSDESC,
    LOADER_CACHE_FLAGS = 0x0a03,    /* of its libraries' lines in /etc/ld.so.cache */
    DWARF_PLACES_THREAD_LOCALS = 0, /* compilers give such a variable a location */
};

/* Subfolders in which glibc's loader may look before 2.37, depending on the processor. */
#define GLIBC_OLD_VARIANTS "aarch64", "atomics"

/* Where each dynamic loader looks last. */
#define GLIBC_LIBRARY_FOLDERS                                                                      \
    "/lib/aarch64-linux-gnu:/usr/lib/aarch64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib"
#define MUSL_LIBRARY_FOLDERS                                                                       \
    "/lib/aarch64-linux-musl:/usr/lib/aarch64-linux-musl:/lib:/usr/local/lib:/usr/lib"

#endif
