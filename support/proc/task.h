/* What /proc says about a process or thread. */
#ifndef PTAP_SUPPORT_PROC_TASK_H
#define PTAP_SUPPORT_PROC_TASK_H

#include "support/failure.h"
#include "support/text.h"
#include "support/vector.h"

#include <stdint.h>
#include <sys/types.h>

#define TASK_NAME_SIZE 16
#define TASK_STAT_FIELDS 52

struct task_status {
    char name[TASK_NAME_SIZE];
    char state;
    pid_t pid, parent, tracer;
    pid_t inner_pid, inner_tid; /* as it knows itself, in its own pid namespace */
    uid_t uids[3];              /* real, effective, saved */
    gid_t gids[3];
    uint64_t capabilities;        /* effective */
    uint64_t handled_signals;     /* caught or ignored */
    uint64_t permitted, bounding; /* capabilities */
    uint64_t caught_signals;
    uint64_t pending_signals; /* and not blocked */
    uint64_t signal_room;     /* how many more signals may be queued for it */
    uint64_t library_size;    /* of its executable memory besides the program, in kilobytes */
    bool no_new_privileges;
    unsigned seccomp_mode;
    unsigned seccomp_filters; /* always 0 before Linux 5.9 */
    bool nested;              /* it is in a pid namespace below ptap's */
    bool shadow_stack;
    bool kernel_thread;
    bool locks_memory;
};

struct pids {
    pid_t *items;
    size_t count, capacity;
};

struct descriptors {
    int *items;
    size_t count, capacity;
};

struct gids {
    gid_t *items;
    size_t count, capacity;
};

/* Each returns false if the task has gone. `groups` may be NULL. */
bool task_read_status(pid_t task, struct task_status *status, struct gids *groups);
bool task_read_name(pid_t task, char name[TASK_NAME_SIZE]);
/* The numbers, counted from 1 as in proc(5), with the thread's times and not its process's. */
bool task_read_own_stat(pid_t thread, uint64_t fields[TASK_STAT_FIELDS]);
bool task_read_entry(pid_t task, const char *name, struct text *text);

/* Add to the list, which the caller releases. */
void task_list_threads(pid_t pid, struct pids *threads);
void task_list_processes(struct pids *processes);
void task_list_children(pid_t thread, struct pids *children);

bool task_descends_from(pid_t task, pid_t forebear);
/* In clock ticks since the boot; 0 if the task has gone. */
uint64_t task_start_time(pid_t task);
/* The path from which its program was started, though that file be deleted. For free(); or NULL. */
char *task_program_path(pid_t task);

/* A thread of the process that has not ended, or 0. */
pid_t task_live_thread(pid_t pid);
/* Whether /proc shows that the thread has been killed or is exiting. It may be live still. */
bool task_is_dying(pid_t thread);
/* Whether the thread is live and not dying; and whether the process has such a thread. */
bool task_lives_on(pid_t thread);
bool task_goes_on(pid_t pid);
/* The system call in which the thread sleeps; -1 if it sleeps in none. */
#define TASK_IS_RUNNING (-2)
long task_call_number(pid_t thread);
/* False also where the kernel will not say. */
bool task_shares_memory(pid_t task, pid_t other);
/* With this process, or with each other. True also if the kernel has no such kind. */
bool task_shares_namespace(pid_t task, const char *kind);
bool tasks_share_namespace(pid_t first, pid_t second, const char *kind);
/* Whether the task's first `count` seccomp filters can be taken for this process's: both are in one
   container, or descend from one process that has that many. */
bool task_shares_filters(pid_t task, unsigned count);
bool task_shares_traffic_class(pid_t task);
/* A copy of one of its descriptors, or -1. */
int task_borrow_descriptor(pid_t pid, int descriptor);
/* Whether that can be done: it takes Linux 5.6, and a first thread that has not ended. */
bool task_lends_descriptors(pid_t pid);
/* The soft limit on the line of /proc/PID/limits that has this label; UINT64_MAX if there is none.
 */
uint64_t task_limit(pid_t pid, const char *label);
bool task_has_address_limit(pid_t pid);
/* Adds this process's open descriptors, but for the given ones. False if /proc cannot be read. */
bool task_list_other_descriptors(const int *given, size_t count, struct descriptors *others);
/* For this process, which keeps every traced object's file open. */
void task_allow_many_descriptors(void);

#define SUPERVISOR_NAME "ptap-supervisor"
/* Whether it goes by that name. */
bool task_is_supervisor(pid_t task);
/* Whether this user could trace the process now, if need be through the supervisor that has it; if
   not, why, and what would help. It does not touch the process. */
bool task_check_traceable(pid_t pid, struct failure *failure);
/* Why ptrace refuses this process, and what would help. Always false. */
bool task_explain_refusal(pid_t pid, struct failure *failure);

#endif
