/* Work that a thread does itself, as the last thing before it goes back to user space. */
#ifndef PTAP_RUNTIME_KERNEL_RUN_DEFERRED_H
#define PTAP_RUNTIME_KERNEL_RUN_DEFERRED_H

#include "runtime/kernel/run/run.h"

#define PTAP_MOST_KERNEL_FRAMES 64

struct ptap_deferral;
typedef void ptap_deferred_function(struct ptap_deferral *deferral, struct pt_regs *registers);

struct ptap_deferral {
    struct callback_head work;
    struct task_struct *task; /* NULL while it is free */
    ptap_deferred_function *run;
    const struct ptap_site *site; /* or NULL */
    uint64_t value;
    /* If the module has samples, with room for PTAP_MOST_KERNEL_FRAMES. */
    uint64_t *kernel_frames;
    uint32_t kernel_count; /* 0 if the thread was in user space */
} ____cacheline_aligned;

bool ptap_deferrals_start(void);
/* Both wait for, or withdraw, all that has been deferred. Nothing may defer meanwhile. */
void ptap_deferrals_drain(void);
void ptap_deferrals_finish(void);
/* Has the thread call `run` before it next runs code of its own. NULL if there is no room. */
struct ptap_deferral *ptap_defer_in(struct task_struct *task, ptap_deferred_function *run,
                                    const struct ptap_site *site, uint64_t value);

static inline struct ptap_deferral *ptap_defer(ptap_deferred_function *run,
                                               const struct ptap_site *site, uint64_t value)
{
    return ptap_defer_in(current, run, site, value);
}

/* Takes back such work of the thread's, unless it has begun. None of it may end meanwhile. */
void ptap_deferral_withdraw(struct task_struct *task, ptap_deferred_function *run);
/* What this thread has yet to finish for the site, or NULL. */
struct ptap_deferral *ptap_deferral_for(const struct ptap_site *site);
/* False if the task is exiting. */
bool ptap_work_push(struct task_struct *task, struct callback_head *work);
/* The caller holds the task's pi_lock, for which the task waits before it runs what it took. */
bool ptap_work_withdraw(struct task_struct *task, struct callback_head *work);

#endif
