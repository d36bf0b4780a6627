/* Each signal that a program catches carries a serial number, by which it is ticked off. */
#include "testsuite/simulation/model.h"

enum {
    MOST_UNDER_WAY = 4, /* for a process */
};

struct entry {
    const struct model_group *group;
    const struct model_task *task; /* or NULL */
    int signal;
    bool is_delivered, is_excused;
};

static VECTOR(struct entry) entries;

/* Two of SIGUSR1 could merge, so only one is under way at a time. */
void ledger_send(struct model_group *group, struct model_task *task, int signal)
{
    unsigned under_way = 0;
    VECTOR_EACH (entry, &entries)
        if (entry->group == group && !entry->is_delivered)
            under_way += signal == SIGUSR1 && entry->signal == SIGUSR1 ? MOST_UNDER_WAY : 1;
    if (under_way >= MOST_UNDER_WAY)
        return;
    siginfo_t info = {.si_signo = signal, .si_code = SI_QUEUE};
    info.si_int = (int)entries.count;
    VECTOR_PUSH(&entries, {group, task, signal, false, false});
    model_send(group, task, &info);
}

void ledger_deliver(const struct model_task *task, const siginfo_t *info)
{
    model_log("%d handles signal %d", task->tid, info->si_signo);
    model_require(info->si_code == SI_QUEUE && (size_t)info->si_int < entries.count, task->tid,
                  "a signal says what its sender said");
    struct entry *entry = &entries.items[info->si_int];
    model_require(entry->signal == info->si_signo && entry->group == task->group &&
                      (!entry->task || entry->task == task),
                  task->tid, "a signal goes where it was sent");
    model_require(!entry->is_delivered, task->tid, "a signal is delivered only once");
    entry->is_delivered = true;
}

void ledger_excuse(const struct model_group *group, const struct model_task *task)
{
    VECTOR_EACH (entry, &entries)
        entry->is_excused |= entry->group == group && (!task || entry->task == task);
}

void ledger_check(void)
{
    VECTOR_EACH (entry, &entries)
        model_require(entry->is_delivered || entry->is_excused, entry->group->pid,
                      "no signal is lost");
}
