/* What the embedded C of a script sees under the kernel host: the headers that SystemTap's scripts
   take for granted. The largest are read only if the translator has defined PTAP_C_NAMES_..., as it
   does for each kind of name that the code mentions. */
#ifndef PTAP_RUNTIME_KERNEL_SCRIPT_C_H
#define PTAP_RUNTIME_KERNEL_SCRIPT_C_H

#include <linux/compat.h>
#include <linux/cred.h>
#include <linux/ctype.h>
#include <linux/delay.h>
#include <linux/fdtable.h>
#include <linux/fs_struct.h>
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/nsproxy.h>
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/proc_fs.h>
#include <linux/ptrace.h>
#include <linux/random.h>
#include <linux/utsname.h>

#ifdef PTAP_C_NAMES_NETWORK
#include <linux/if_arp.h>
#include <linux/netfilter.h>
#include <linux/un.h>
#include <net/ipv6.h>
#include <net/tcp.h>
#include <net/udp.h>
#endif

#ifdef PTAP_C_NAMES_BLOCKS
#include <linux/blk-mq.h>
#endif

#include "runtime/kernel/library/memory.h"
#include "runtime/kernel/run/machine.h"
#include "runtime/kernel/run/workers.h"

/* Scripts choose by these between a kernel's older and newer interfaces. */
#define STAPCONF_DPATH_PATH
#define STAPCONF_LINUX_UIDGID_H

#if PTAP_SINCE(6, 8)
static inline size_t strlcpy(char *to, const char *from, size_t size)
{
    if (size)
        ptap_string_copy_within(to, size, from);
    return strlen(from);
}
#endif

#define _stp_kmalloc(size) kmalloc(size, GFP_ATOMIC | __GFP_NOWARN)
#define _stp_kzalloc(size) kzalloc(size, GFP_ATOMIC | __GFP_NOWARN)
#define _stp_kfree kfree
#define _stp_is_compat_task in_compat_syscall
#define _stp_current_pt_regs current_pt_regs
#define REG_IP instruction_pointer

/* A handler that may change its thread's registers works on a copy of them. */
static inline bool ptap_c_has_copy(const struct ptap_event *event)
{
    return event->registers && event->mode != PTAP_MODE_ATOMIC;
}

static inline void ptap_c_lend_registers(struct ptap_context *context)
{
    const struct ptap_event *event = ptap_event(context);
    context->user_mode_p = event->registers && user_mode(event->registers);
    context->uregs = context->user_mode_p ? event->registers : NULL;
    context->kregs = context->user_mode_p ? NULL : event->registers;
    if (ptap_c_has_copy(event))
        ptap_machine_export(ptap_host(context)->registers, event->registers);
}

static inline void ptap_c_take_registers(struct ptap_context *context)
{
    if (ptap_c_has_copy(ptap_event(context)))
        ptap_machine_import(ptap_host(context)->registers, ptap_event(context)->registers);
}

#include "runtime/library/script_c.h"

#define PTAP_C_KERNEL(operation) ptap_kernel_##operation
#define PTAP_C_EITHER PTAP_C_KERNEL

#endif
