/* A hit: from the trampoline to the handlers of the sites at one instruction. */
#include "runtime/user/internal.h"

extern const char ptap_enter_first[] HIDDEN, ptap_enter[] HIDDEN, ptap_committed[] HIDDEN,
    ptap_leave[] HIDDEN, ptap_attended[] HIDDEN, ptap_enter_end[] HIDDEN;
extern const struct ptap_fixup __start_ptap_fixups[] HIDDEN, __stop_ptap_fixups[] HIDDEN;

__attribute__((visibility("default"))) struct ptap_user_host ptap_user_host = {
    .marks = {ptap_enter_first, ptap_enter, ptap_committed, ptap_leave, ptap_attended,
              ptap_enter_end, __start_ptap_fixups, __stop_ptap_fixups},
};

void ptap_run_actions(struct ptap_context *context, const struct ptap_placement *placement,
                      uint32_t first)
{
    bool may_trace = false;
    for (uint32_t index = first; index < placement->action_count; index++) {
        const struct ptap_action *action = &placement->actions[index];
        if (action->pid && action->pid != ptap_thread(context)->pid)
            continue;
        if (action->kind == PTAP_ACTION_ENTRY || action->kind == PTAP_ACTION_STATEMENT) {
            ptap_run_site(context, action->site);
        } else if (action->kind == PTAP_ACTION_LOADER) {
            ptap_ask(context, PTAP_REQUEST_LOADER, 0);
        } else if (action->kind == PTAP_ACTION_TRACE) {
            ptap_trace_action(context, placement);
            may_trace = true;
        } else {
            ptap_follow_return(context, placement, action);
        }
    }
    if (may_trace && placement->role == PTAP_ROLE_SITE)
        ptap_trace_after_site(context, placement);
}

void ptap_hit(struct ptap_context *context, const struct ptap_placement *placement)
{
    struct ptap_thread *thread = ptap_thread(context);
    if (placement->backward)
        thread->backward = ptap_machine_go_forward();
    if (placement->role == PTAP_ROLE_SITE)
        ptap_run_actions(context, placement, 0);
    else if (placement->role == PTAP_ROLE_STEP)
        ptap_trace_step(context, placement);
    else
        ptap_trace_exit(context, placement);
    if (thread->backward) {
        thread->backward = 0;
        ptap_machine_go_backward();
    }
}
