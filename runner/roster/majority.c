/* A process has a vote if ptap may trace it. If some of them run a program that the script names,
   only those vote, so that a wrapper or a helper does not decide. Root loses a tie, since it is the
   user of a master and the other is that of its worker. */
#include "runner/roster/majority.h"

#include "support/file.h"

#include <stdio.h>

struct vote {
    uid_t user;
    pid_t first;
    size_t count;
};

typedef VECTOR(struct vote) vote_list;

static bool runs_named_program(const struct module *module, pid_t pid)
{
    char *path = task_program_path(pid);
    bool is_named = false;
    for (uint32_t scope = 0; path && scope < module->about.scope_count; scope++) {
        uint32_t program = module->scopes[scope].executable;
        is_named |= program != PTAP_NONE &&
                    strcmp(file_name(module->objects[program].path), file_name(path)) == 0;
    }
    free(path);
    return is_named;
}

static void add_vote(vote_list *votes, uid_t user, pid_t pid)
{
    VECTOR_EACH (vote, votes)
        if (vote->user == user) {
            vote->count++;
            return;
        }
    VECTOR_PUSH(votes, {user, pid, 1});
}

static pid_t winner_of(const vote_list *votes)
{
    struct vote best = {0};
    VECTOR_EACH (vote, votes)
        if (vote->count > best.count || (vote->count == best.count && best.user == 0))
            best = *vote;
    return best.first;
}

pid_t majority_choose(const struct run *run, const struct pids *processes)
{
    vote_list all = {0}, named = {0};
    struct task_status status;
    VECTOR_EACH (pid, processes) {
        if (!task_read_status(*pid, &status, NULL) ||
            (run->options->has_user && status.uids[0] != run->options->user) ||
            !task_check_traceable(*pid, NULL))
            continue;
        add_vote(&all, status.uids[0], *pid);
        if (runs_named_program(run->module, *pid))
            add_vote(&named, status.uids[0], *pid);
    }
    pid_t winner = winner_of(named.count ? &named : &all);
    VECTOR_RELEASE(&all);
    VECTOR_RELEASE(&named);
    return winner;
}
