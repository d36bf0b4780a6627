/* The run, and what every file of the kernel host needs. Include it, or a header that does, before
   any header from outside runtime/kernel/. The host's files are compiled as one unit, so that the
   kernel's headers are read once: their static names must differ. */
#ifndef PTAP_RUNTIME_KERNEL_RUN_RUN_H
#define PTAP_RUNTIME_KERNEL_RUN_RUN_H

#include "runtime/kernel/run/compatibility.h"

#include <linux/hashtable.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <linux/wait.h>
#include <linux/xarray.h>

/* The kernel's string functions come first: see host.h. */
#include "abi/kernel/control.h"
#include "runtime/core/embedded.h"

#define PTAP_KIND(kind) (1U << PTAP_SITE_##kind)
#define PTAP_KPROBE_KINDS (PTAP_KIND(KPROBE) | PTAP_KIND(KPROBE_RETURN))
#define PTAP_OWN_KINDS                                                                             \
    (PTAP_FED_KINDS | PTAP_KIND(BEGIN) | PTAP_KIND(END) | PTAP_KIND(ERROR) | PTAP_KIND(TIMER) |    \
     PTAP_KIND(SUMMARY))
/* Those whose handlers may find that they cannot sleep. */
#define PTAP_UNSLEEPING_KINDS                                                                      \
    ~(PTAP_OWN_KINDS | PTAP_KIND(ENTRY) | PTAP_KIND(STATEMENT) | PTAP_KIND(RETURN))
#define PTAP_IMAGE_NEEDS                                                                           \
    (PTAP_NEEDS_UNWIND | PTAP_NEEDS_SYMBOLS | PTAP_NEEDS_LINES | PTAP_NEEDS_IMAGE)
/* Better an error in the script than the out-of-memory killer. */
#define PTAP_GFP (GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

#define PTAP_EACH_SITE(site)                                                                       \
    for (const struct ptap_site *(site) = ptap_module.sites;                                       \
         (site) < ptap_module.sites + ptap_module.site_count; (site)++)

extern const struct ptap_module ptap_module;

/* The one run that a module has. */
struct ptap_run {
    struct ptap_configuration configuration;
    struct task_struct *tracer;
    struct pid *supervisor, *target;
    struct pid_namespace *pid_namespace; /* the runner's: scripts see its numbers */
    uint32_t kinds;                      /* a bit for each kind of site */
    uint8_t *switches;                   /* a bit for each site that live control has turned off */
    enum ptap_stage stage;
    bool has_atomic_events;  /* see PTAP_MODE_ATOMIC */
    bool was_overloaded;     /* hits have been left out to let a processor do its work */
    bool abandoned;          /* the runner has gone */
    bool fires_finals;       /* so the runner is still awaited, though the run has stopped */
    wait_queue_head_t news;  /* for the runner */
    wait_queue_head_t waits; /* for handlers and the director; woken when the run stops */
    wait_queue_head_t work;  /* for the arming thread */
    atomic64_t lost_records, lost_bytes, lost_returns, missed;
};

extern struct ptap_run ptap_run;

static inline bool ptap_is_running(void)
{
    return smp_load_acquire(&ptap_status.phase) == PTAP_PHASE_RUNNING;
}

static inline bool ptap_is_switched_off(const struct ptap_site *site)
{
    size_t index = site - ptap_module.sites;
    return READ_ONCE(ptap_run.switches[index / 8]) >> index % 8 & 1;
}

/* Ends the running phase, and has all who wait woken. */
void ptap_stop_running(void);
/* Has all who wait for the run woken, by an interrupt. A handler wakes nobody itself: it may be
   inside the scheduler, or hold a lock for which another is waiting there. */
void ptap_wake_soon(void);
/* Once nothing can ask for that any more. */
void ptap_wakes_finish(void);

#endif
