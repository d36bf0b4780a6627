/* What the files of the user host share among themselves. */
#ifndef PTAP_RUNTIME_USER_INTERNAL_H
#define PTAP_RUNTIME_USER_INTERNAL_H

#include "abi/user/shared.h"
#include "machine/runtime/returns.h"
#include "machine/runtime/system_call.h"
#include "runtime/host/tracing.h"
#include "runtime/user/host.h"

#define HIDDEN __attribute__((visibility("hidden")))
/* A load that only acquires could pass an earlier store, even one that is sequentially consistent.
 */
#define LOAD(pointer) __atomic_load_n(pointer, __ATOMIC_SEQ_CST)
#define STORE(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)

extern struct ptap_user_host ptap_user_host;
extern const struct ptap_module ptap_module;
extern HIDDEN struct ptap_status ptap_status;

/* Called by the trampoline. */
HIDDEN void ptap_hit(struct ptap_context *context, const struct ptap_callout *callout);
HIDDEN void ptap_follow_tails(struct ptap_context *context, const struct ptap_callout *callout,
                              const struct ptap_action *action);
HIDDEN void ptap_run_actions(struct ptap_context *context, const struct ptap_callout *callout,
                             uint32_t first);

HIDDEN void ptap_visit_secondary(struct ptap_context *context, const struct ptap_callout *callout,
                                 const struct ptap_action *action);
/* The architecture's: calls `run` on the stack of the context's slot. */
HIDDEN void ptap_run_on_own_stack(struct ptap_context *context, const struct ptap_callout *callout,
                                  const struct ptap_action *action, ptap_action_runner *run);

HIDDEN void ptap_announce_call(struct ptap_context *context, const struct ptap_action *action);

HIDDEN void ptap_probe_call(struct ptap_context *context, const struct ptap_callout *callout);
HIDDEN void ptap_probe_call_return(struct ptap_context *context,
                                   const struct ptap_callout *callout);
HIDDEN void ptap_probe_call_as_secondary(struct ptap_context *context,
                                         const struct ptap_action *action);

HIDDEN void ptap_trace_step(struct ptap_context *context, const struct ptap_callout *step);
/* The secondary's end of an action of kind TRACE that tracing.c has made. */
HIDDEN void ptap_trace_as_secondary(struct ptap_context *context, const struct ptap_action *action);
/* Tells the runner if that system call could change code which tallied blocks trust. */
HIDDEN void ptap_trace_before_call(struct ptap_context *context, long number);
HIDDEN void ptap_trace_exit(struct ptap_context *context, const struct ptap_callout *exit);
HIDDEN void ptap_trace_action(struct ptap_context *context, const struct ptap_callout *callout);
/* Takes a thread that is now to be traced from a stub into the code cache. */
HIDDEN void ptap_trace_after_site(struct ptap_context *context, const struct ptap_callout *callout);

/* Whether there is still a runner that wants this thread's events. */
HIDDEN bool ptap_is_attended(const struct ptap_thread *thread);
/* Waits for the supervisor's answer; 0 if none is to come. */
HIDDEN uint32_t ptap_ask(struct ptap_context *context, enum ptap_request request, uint64_t address);
HIDDEN void ptap_sleep_on(uint32_t *word, uint32_t value, long nanoseconds);
HIDDEN void ptap_wake(uint32_t *word);
/* Returns once no handler waits for room in the output, or the run is ending. */
HIDDEN void ptap_wait_with_writers(struct ptap_context *context);

static inline bool ptap_may_ask_kernel(const struct ptap_thread *thread)
{
    return thread->mode == PTAP_MODE_TARGET && thread->process->may_ask_kernel;
}

static inline bool ptap_is_old(const struct ptap_thread *thread, uint64_t slot)
{
    return slot < thread->old_frames_end && slot >= thread->old_frames;
}

/* Makes the trampoline return as many bytes further on as the callout's `detail` says. */
static inline void ptap_return_further(struct ptap_context *context,
                                       const struct ptap_callout *callout)
{
    uint64_t *return_address = ptap_machine_trampoline_return(ptap_host(context)->registers);
    *return_address = ptap_thread(context)->resume += callout->detail;
}

/* A handler that calls the vDSO may come upon the hooks of its system calls. With this, the thread
   passes through them. */
static inline void ptap_set_passing(struct ptap_thread *thread, bool passes)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    STORE(&thread->self, passes ? NULL : (struct ptap_context *)(thread + 1));
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* The process whose vDSO is at hand. The first is the helper. */
static inline const struct ptap_process *ptap_running_process(const struct ptap_thread *thread)
{
    return thread->mode == PTAP_MODE_TARGET ? thread->process : ptap_user_host.processes;
}

static inline void ptap_run_site(struct ptap_context *context, const struct ptap_site *site)
{
    if (__builtin_expect(LOAD(&ptap_status.phase) == PTAP_PHASE_RUNNING, 1)) {
        ptap_host(context)->site = site;
        site->handler(context);
    }
}

#endif
