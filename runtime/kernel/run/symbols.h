/* The addresses of the kernel's symbols, and of its modules'. */
#ifndef PTAP_RUNTIME_KERNEL_RUN_SYMBOLS_H
#define PTAP_RUNTIME_KERNEL_RUN_SYMBOLS_H

#include "runtime/kernel/run/run.h"

#include <linux/kprobes.h>

/* 0 if there is none. It may sleep. Modules are not given kallsyms_lookup_name(), but a kprobe is
   given its symbol's address before the kernel turns it down for not being in code. */
static inline unsigned long ptap_symbol_address(const char *name)
{
    struct kprobe probe = {.symbol_name = name, .flags = KPROBE_FLAG_DISABLED};
    if (register_kprobe(&probe) == 0)
        unregister_kprobe(&probe);
    return (unsigned long)probe.addr;
}

#endif
