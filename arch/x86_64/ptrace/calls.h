/* What the files of this folder share. */
#ifndef PTAP_ARCH_X86_64_PTRACE_CALLS_H
#define PTAP_ARCH_X86_64_PTRACE_CALLS_H

enum {
    SYSCALL_SIZE = 2,
};

#endif
