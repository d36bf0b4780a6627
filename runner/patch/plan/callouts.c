/* Sorting an instruction's hooks into groups, and writing a callout for each. */
#include "runner/patch/plan/callouts.h"

#include <string.h>

static enum ptap_shortcut shortcut_for(const struct ptap_action *actions, size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (actions[index].pid || actions[index].tenant ||
            actions[index].flags & (PTAP_HOOK_CHOOSY | PTAP_HOOK_HAS_TAILS))
            return PTAP_SHORTCUT_NONE;
    enum ptap_hook_kind first = actions->kind, last = actions[count - 1].kind;
    bool runs = last == PTAP_HOOK_ENTRY || last == PTAP_HOOK_STATEMENT;
    if (count == 1)
        return runs                         ? PTAP_SHORTCUT_RUN
               : first == PTAP_HOOK_RETURN  ? PTAP_SHORTCUT_RETURN
               : first == PTAP_HOOK_ENTERED ? PTAP_SHORTCUT_ENTER
                                            : PTAP_SHORTCUT_NONE;
    return count == 2 && first == PTAP_HOOK_ENTERED && runs ? PTAP_SHORTCUT_ENTER_AND_RUN
                                                            : PTAP_SHORTCUT_NONE;
}

/* For the request's hooks from `first` up to `end`. */
static struct hook_group add_callout(const struct callout_writer *writer, uint64_t address,
                                     size_t first, size_t end)
{
    const struct ptap_action *actions = writer->request->actions + first;
    struct text *stub = &writer->plan->stub;
    size_t count = end - first;
    if (!count)
        return (struct hook_group){0};
    struct hook_group group = {stub->length, NULL};
    struct ptap_callout callout = {
        .action_count = count,
        .unconventional = writer->is_unconventional,
        .shortcut = writer->is_unconventional ? PTAP_SHORTCUT_NONE : shortcut_for(actions, count)};
    if (callout.shortcut && writer->request->fast_paths)
        group.path = writer->request->fast_paths[end - 1];
    if (actions->kind == PTAP_HOOK_SYSCALL) {
        callout.role = PTAP_ROLE_CALL;
        callout.detail = writer->skip_distance;
    } else if (actions->kind == PTAP_HOOK_SYSCALL_RETURN && count == 1) {
        callout.role = PTAP_ROLE_CALL_RETURN;
    }
    plan_add_word(writer->plan, LINK_ABSOLUTE, address);
    plan_add_word(writer->plan, LINK_ABSOLUTE, 0);
    text_add_bytes(stub, &callout.action_count,
                   sizeof callout - offsetof(struct ptap_callout, action_count));
    text_add_bytes(stub, actions, count * sizeof *actions);
    return group;
}

struct hook_groups callouts_add(const struct callout_writer *writer, size_t index)
{
    const struct instruction *instruction = &writer->unit->instructions.items[index];
    const struct hook *hooks = writer->request->hooks;
    size_t count = writer->request->hook_count;
    size_t first = COUNT_WHILE(at, count, hooks[at].address < instruction->address);
    size_t split = first, end = first;
    struct hook_groups groups = {0};
    for (; end < count && hooks[end].address == instruction->address; end++)
        if (writer->targeted[index] &&
            hook_is_for_arrivals(&hooks[end], instruction->flags & INSTRUCTION_FIRST))
            split = end + 1;
    if (end == first)
        return groups;
    size_t approach = end - (hooks[end - 1].kind == PTAP_HOOK_SYSCALL);
    groups.arrivals = add_callout(writer, instruction->address, first, split);
    groups.others = add_callout(writer, instruction->address, split, approach);
    groups.approach =
        add_callout(writer, instruction_end(instruction) + PTAP_CALL_SIZE, approach, end);
    return groups;
}

struct inlay_request callouts_ask_inlay(const struct plan *plan, struct hook_group group,
                                        struct origin origin)
{
    const char *record = plan->stub.bytes + group.callout;
    struct ptap_callout callout;
    struct ptap_action last;
    memcpy(&callout, record, sizeof callout);
    memcpy(&last, record + sizeof callout + (callout.action_count - 1) * sizeof last, sizeof last);
    return (struct inlay_request){group.path,
                                  origin,
                                  callout.shortcut == PTAP_SHORTCUT_ENTER ? NULL : last.site,
                                  callout.address,
                                  group.callout,
                                  .is_return = callout.shortcut == PTAP_SHORTCUT_RETURN,
                                  .minds_old_frames = callout.shortcut != PTAP_SHORTCUT_RUN};
}
