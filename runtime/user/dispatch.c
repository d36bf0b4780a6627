/* A hit: from the trampoline to the handlers of the sites at one instruction. */
#include "machine/runtime/processor.h"
#include "runtime/user/internal.h"

extern const char ptap_step_end[] HIDDEN, ptap_stepped[] HIDDEN, ptap_enter_first[] HIDDEN,
    ptap_enter[] HIDDEN, ptap_committed[] HIDDEN, ptap_leave[] HIDDEN, ptap_attended[] HIDDEN,
    ptap_enter_end[] HIDDEN, ptap_midway_first[] HIDDEN, ptap_midway[] HIDDEN,
    ptap_midway_end[] HIDDEN;
/* A module that reads no memory may have none. */
extern __attribute__((weak)) const struct ptap_fixup __start_ptap_fixups[] HIDDEN,
    __stop_ptap_fixups[] HIDDEN;

static ptap_action_runner run_as_secondary;

__attribute__((visibility("default"))) struct ptap_user_host ptap_user_host = {
    .marks = {ptap_step_end, ptap_stepped, ptap_enter_first, ptap_enter, ptap_committed, ptap_leave,
              ptap_attended, ptap_enter_end, __start_ptap_fixups, __stop_ptap_fixups,
              run_as_secondary, ptap_midway_first, ptap_midway, ptap_midway_end, PTAP_MACHINE_LEAP},
};

static inline void note_entry(struct ptap_context *context, const struct ptap_callout *callout,
                              const struct ptap_action *action)
{
    uint64_t slot = ptap_host(context)->registers[PTAP_SP];
    if (ptap_is_old(ptap_thread(context), slot))
        ptap_thread(context)->old_frames = slot + sizeof slot;
    if (action->flags & PTAP_HOOK_HAS_TAILS)
        ptap_follow_tails(context, callout, action);
}

static inline void run_return(struct ptap_context *context, const struct ptap_callout *callout,
                              const struct ptap_action *action)
{
    uint64_t *registers = ptap_host(context)->registers;
    if (ptap_is_old(ptap_thread(context), registers[PTAP_SP]))
        return;
    if (action->flags & PTAP_HOOK_HAS_TAILS)
        ptap_follow_tails(context, callout, action);
    if (ptap_machine_look_past_return(registers))
        ptap_run_site(context, action->site);
    registers[PTAP_PC] = callout->address;
}

static inline __attribute__((always_inline)) void run_for_script(struct ptap_context *context,
                                                                 const struct ptap_callout *callout,
                                                                 const struct ptap_action *action)
{
    if (action->kind == PTAP_HOOK_ENTRY || action->kind == PTAP_HOOK_STATEMENT)
        ptap_run_site(context, action->site);
    else if (action->kind == PTAP_HOOK_ENTERED)
        note_entry(context, callout, action);
    else if (action->kind == PTAP_HOOK_RETURN)
        run_return(context, callout, action);
    else
        ptap_follow_tails(context, callout, action);
}

static void run_as_secondary(struct ptap_context *context, const struct ptap_callout *callout,
                             const struct ptap_action *action)
{
    if (action->kind == PTAP_HOOK_TRACE)
        ptap_trace_as_secondary(context, action);
    else if (action->kind == PTAP_HOOK_SYSCALL || action->kind == PTAP_HOOK_SYSCALL_RETURN)
        ptap_probe_call_as_secondary(context, action);
    else
        run_for_script(context, callout, action);
    void (*finish)(void) = LOAD(&ptap_thread(context)->finish);
    if (finish)
        finish();
}

void ptap_run_actions(struct ptap_context *context, const struct ptap_callout *callout,
                      uint32_t first)
{
    bool may_trace = false;
    const struct ptap_action *end = callout->actions + callout->action_count;
    for (const struct ptap_action *action = callout->actions + first; action < end; action++) {
        if (__builtin_expect(action->pid, 0) && action->pid != ptap_thread(context)->pid)
            continue;
        if (action->tenant && action->kind != PTAP_HOOK_TRACE) {
            ptap_visit_secondary(context, callout, action);
        } else if (action->kind == PTAP_HOOK_SYSCALL_RETURN) {
            ptap_probe_call_return(context, callout);
        } else if (action->kind == PTAP_HOOK_LOADER) {
            ptap_ask(context, PTAP_REQUEST_LOADER, 0);
        } else if (action->kind == PTAP_HOOK_CALL) {
            ptap_announce_call(context, action);
        } else if (action->kind == PTAP_HOOK_TRACE) {
            ptap_trace_action(context, callout);
            may_trace = true;
        } else if (ptap_thread(context)->tenants & 1) {
            run_for_script(context, callout, action);
        }
    }
    if (may_trace && callout->role == PTAP_ROLE_SITE)
        ptap_trace_after_site(context, callout);
}

static void play_role(struct ptap_context *context, const struct ptap_callout *callout)
{
    if (callout->role == PTAP_ROLE_SITE)
        ptap_run_actions(context, callout, 0);
    else if (callout->role == PTAP_ROLE_CALL)
        ptap_probe_call(context, callout);
    else if (callout->role == PTAP_ROLE_CALL_RETURN)
        ptap_probe_call_return(context, callout);
    else if (callout->role == PTAP_ROLE_STEP)
        ptap_trace_step(context, callout);
    else if (callout->role == PTAP_ROLE_SKIP)
        ptap_return_further(context, callout);
    else
        ptap_trace_exit(context, callout);
}

static __attribute__((noinline)) void play_role_by_convention(struct ptap_context *context,
                                                              const struct ptap_callout *callout)
{
    struct ptap_thread *thread = ptap_thread(context);
    thread->unconventional_flags = ptap_machine_follow_convention();
    play_role(context, callout);
    if (thread->unconventional_flags) {
        thread->unconventional_flags = 0;
        ptap_machine_leave_convention();
    }
}

void ptap_hit(struct ptap_context *context, const struct ptap_callout *callout)
{
    if (__builtin_expect(callout->unconventional, 0))
        play_role_by_convention(context, callout);
    else
        play_role(context, callout);
}
