/* A hit: from the trampoline to the handlers of the sites at one instruction. */
#include "runtime/user/internal.h"

extern const char ptap_enter_first[] HIDDEN, ptap_enter[] HIDDEN, ptap_committed[] HIDDEN,
    ptap_leave[] HIDDEN, ptap_attended[] HIDDEN, ptap_enter_end[] HIDDEN;
extern const struct ptap_fixup __start_ptap_fixups[] HIDDEN, __stop_ptap_fixups[] HIDDEN;

__attribute__((visibility("default"))) struct ptap_user_host ptap_user_host = {
    .first = ptap_enter_first,
    .enter = ptap_enter,
    .committed = ptap_committed,
    .leave = ptap_leave,
    .attended = ptap_attended,
    .end = ptap_enter_end,
    .fixups = __start_ptap_fixups,
    .fixups_end = __stop_ptap_fixups,
};

static __attribute__((noinline)) void run_actions(struct ptap_context *context,
                                                  const struct ptap_placement *placement)
{
    struct ptap_thread *thread = ptap_thread(context);
    if (placement->backward)
        thread->backward = ptap_machine_go_forward();
    for (uint32_t index = 0; index < placement->action_count; index++) {
        const struct ptap_action *action = &placement->actions[index];
        if (action->pid && action->pid != thread->pid)
            continue;
        if (action->kind == PTAP_ACTION_ENTRY || action->kind == PTAP_ACTION_STATEMENT)
            ptap_run_site(context, action->site);
        else if (action->kind == PTAP_ACTION_LOADER)
            ptap_ask(context, PTAP_REQUEST_LOADER, 0);
        else
            ptap_follow_return(context, placement, action);
    }
    if (thread->backward) {
        thread->backward = 0;
        ptap_machine_go_backward();
    }
}

void ptap_hit(struct ptap_context *context, const struct ptap_placement *placement)
{
    const struct ptap_thread *thread = ptap_thread(context);
    const struct ptap_action *action = placement->actions;
    ptap_host(context)->registers[PTAP_PC] = placement->address;
    ptap_host(context)->bias = placement->bias;
    if (!placement->simple || (action->pid && action->pid != thread->pid))
        run_actions(context, placement);
    else
        ptap_run_site(context, action->site);
}
