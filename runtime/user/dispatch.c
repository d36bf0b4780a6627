/* A hit: from the trampoline to the handlers of the sites at one instruction. */
#include "runtime/user/internal.h"

extern const char ptap_step_end[] HIDDEN, ptap_stepped[] HIDDEN, ptap_enter_first[] HIDDEN,
    ptap_enter[] HIDDEN, ptap_committed[] HIDDEN, ptap_leave[] HIDDEN, ptap_attended[] HIDDEN,
    ptap_enter_end[] HIDDEN;
/* A module that reads no memory may have none. */
extern __attribute__((weak)) const struct ptap_fixup __start_ptap_fixups[] HIDDEN,
    __stop_ptap_fixups[] HIDDEN;

__attribute__((visibility("default"))) struct ptap_user_host ptap_user_host = {
    .marks = {ptap_step_end, ptap_stepped, ptap_enter_first, ptap_enter, ptap_committed, ptap_leave,
              ptap_attended, ptap_enter_end, __start_ptap_fixups, __stop_ptap_fixups},
};

static inline void note_entry(struct ptap_context *context, const struct ptap_placement *placement,
                              const struct ptap_action *action)
{
    uint64_t slot = ptap_host(context)->registers[PTAP_SP];
    if (ptap_is_old(ptap_thread(context), slot))
        ptap_thread(context)->old_frames = slot + sizeof slot;
    if (action->flags & PTAP_ACTION_HAS_TAILS)
        ptap_follow_tails(context, placement, action);
}

static inline void run_return(struct ptap_context *context, const struct ptap_placement *placement,
                              const struct ptap_action *action)
{
    uint64_t *registers = ptap_host(context)->registers;
    if (ptap_is_old(ptap_thread(context), registers[PTAP_SP]))
        return;
    if (action->flags & PTAP_ACTION_HAS_TAILS)
        ptap_follow_tails(context, placement, action);
    if (ptap_machine_load(registers[PTAP_SP], sizeof *registers, &registers[PTAP_PC]))
        ptap_run_site(context, action->site);
    registers[PTAP_PC] = placement->address;
}

void ptap_run_actions(struct ptap_context *context, const struct ptap_placement *placement,
                      uint32_t first)
{
    bool may_trace = false;
    const struct ptap_action *end = placement->actions + placement->action_count;
    for (const struct ptap_action *action = placement->actions + first; action < end; action++) {
        if (__builtin_expect(action->pid, 0) && action->pid != ptap_thread(context)->pid)
            continue;
        if (action->kind == PTAP_ACTION_ENTRY || action->kind == PTAP_ACTION_STATEMENT) {
            ptap_run_site(context, action->site);
        } else if (action->kind == PTAP_ACTION_ENTERED) {
            note_entry(context, placement, action);
        } else if (action->kind == PTAP_ACTION_RETURN) {
            run_return(context, placement, action);
        } else if (action->kind == PTAP_ACTION_LOADER) {
            ptap_ask(context, PTAP_REQUEST_LOADER, 0);
        } else if (action->kind == PTAP_ACTION_CALL) {
            ptap_announce_call(context, action);
        } else if (action->kind == PTAP_ACTION_TRACE) {
            ptap_trace_action(context, placement);
            may_trace = true;
        } else {
            ptap_follow_tails(context, placement, action);
        }
    }
    if (may_trace && placement->role == PTAP_ROLE_SITE)
        ptap_trace_after_site(context, placement);
}

static void play_role(struct ptap_context *context, const struct ptap_placement *placement)
{
    if (placement->role == PTAP_ROLE_SITE)
        ptap_run_actions(context, placement, 0);
    else if (placement->role == PTAP_ROLE_STEP)
        ptap_trace_step(context, placement);
    else
        ptap_trace_exit(context, placement);
}

static __attribute__((noinline)) void play_role_forward(struct ptap_context *context,
                                                        const struct ptap_placement *placement)
{
    struct ptap_thread *thread = ptap_thread(context);
    thread->backward = ptap_machine_go_forward();
    play_role(context, placement);
    if (thread->backward) {
        thread->backward = 0;
        ptap_machine_go_backward();
    }
}

void ptap_hit(struct ptap_context *context, const struct ptap_placement *placement)
{
    if (__builtin_expect(placement->backward, 0))
        play_role_forward(context, placement);
    else
        play_role(context, placement);
}
