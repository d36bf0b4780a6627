/* What happens when a kprobe is hit, and when a function that it has hooked returns. */
#ifndef PTAP_RUNTIME_KERNEL_PROBES_KPROBE_HITS_H
#define PTAP_RUNTIME_KERNEL_PROBES_KPROBE_HITS_H

#include "runtime/kernel/run/run.h"

#include <linux/kprobes.h>

/* One instruction of the kernel, with all the sites that are there. */
struct ptap_spot {
    struct kprobe probe;
    struct hlist_node link;               /* for kprobes.c */
    const struct ptap_site *const *sites; /* in the order of the module's table */
    uint32_t site_count;
    unsigned long bias;
    bool fires_at_entry, fires_at_return; /* such a site is armed */
    bool is_registered, is_enabled, refuses_returns;
};

/* Makes room for so many calls whose returns are awaited. The result is 0 or an error. */
int ptap_kprobe_returns_start(unsigned count);
/* Once no spot can be hit. */
void ptap_kprobe_returns_finish(void);
/* The caller has turned preemption off. */
void ptap_kprobe_hit(const struct ptap_spot *spot, struct pt_regs *registers);

#endif
