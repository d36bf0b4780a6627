/* Tapset libraries keep what is specific to a processor in a folder named for it. */
#ifndef PTAP_MACHINE_TRANSLATOR_TAPSETS_H
#define PTAP_MACHINE_TRANSLATOR_TAPSETS_H

#define OTHER_MACHINES_FOLDERS                                                                     \
    "arm/", "i386/", "ia64/", "mips/", "powerpc/", "riscv/", "s390/", "x86_64/"

#endif
