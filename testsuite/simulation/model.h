/* A model of Linux's threads, signals and ptrace, in which the real supervisor runs with no real
   tracee. All that happens in it follows from one seed. The kernel's own names for what a field
   stands for are in the comments. */
#ifndef PTAP_TESTSUITE_SIMULATION_MODEL_H
#define PTAP_TESTSUITE_SIMULATION_MODEL_H

#include "runner/ptrace/threads/tracees.h"

enum {
    PASSED = 42, /* the status of a run that has reached its verdict; no other way out gives it */
    FIRST_TID = 5000000, /* above any real id, so that no real process can be touched */
    MOST_TASKS = 200,    /* in a whole run */
    MOST_LIVE_TASKS = 8,
    LONGEST_SLEEP = 4000, /* in milliseconds */
    PROGRAM_PC = 0x400000,
    PROGRAM_SP = 0x700000,
    SPARE_CODE = 0x500000, /* where the supervisor injects its calls */
};

#define START_TIME MILLISECONDS(10000)

struct model_memory {
    bool has_commons, has_patches;
    bool is_being_written;
};

struct model_queue {
    siginfo_t items[16];
    unsigned count;
};

/* A process. */
struct model_group {
    struct model_queue pending;
    struct model_task *execer; /* group_exec_task */
    pid_t pid;
    bool is_exiting;
    bool is_stopped; /* a group stop is under way or complete */
    bool has_changed_user;
};

enum model_state {
    MODEL_RUNNABLE, /* or asleep in a system call */
    MODEL_TRAPPED,  /* in a ptrace stop */
    MODEL_LISTENING,
    MODEL_STOPPED, /* by job control, with no tracer */
    MODEL_ZOMBIE,
    MODEL_DEAD,
};

/* What a task does when it next runs. */
enum model_point {
    AT_USER,     /* looks for signals, and then runs an instruction */
    AT_DELIVERY, /* delivers the signal that it has stopped for */
    AT_CALL,
    AT_SLEEP,
    AT_DISK, /* an uninterruptible sleep */
    AT_CLONE,
    AT_VFORK,
    AT_DE_THREAD, /* in an exec, waits for the other threads to go */
    AT_CALL_END,
    AT_EXIT,
};

struct model_task {
    pid_t tid, parent;
    struct model_group *group;
    struct model_memory *memory; /* NULL once it has exited */
    enum model_state state;
    enum model_point point;
    uint64_t wake_time;
    struct machine registers;
    struct model_task *vfork_child;
    struct model_memory forked; /* as it was when the task began its clone */

    bool is_traced;
    bool stops_at_calls;
    bool clone_is_traced;                                     /* decided as the call begins */
    bool trap_stop, trap_notify, stop_pending, stop_dequeued; /* JOBCTL_* */
    bool is_killed;                                           /* SIGKILL is pending */
    bool is_nudged; /* TIF_SIGPENDING, with perhaps nothing pending */
    int status;     /* of its ptrace stop */
    bool is_collected;
    pid_t event_message;
    bool has_replaced_leader; /* by an exec that the tracer has not heard of yet */

    struct model_queue pending;
    uint64_t mask;
    siginfo_t info; /* of the signal that it has stopped for */

    /* What the program knows. */
    uint64_t own_mask;
    long own_call;      /* whose result it has not seen yet, or -1 */
    bool may_see_eintr; /* that call would have been cut short with no tracer too */
    uint64_t last_run;  /* when the program last ran an instruction */
    unsigned jobs;      /* that the helper has for it */
    bool has_begin_probe;
};

extern struct model {
    struct model_task tasks[MOST_TASKS];
    unsigned task_count;
    uint64_t now;
    pid_t sigchld;   /* the sender of the one that is pending, or 0 */
    bool is_crowded; /* the supervisor is to believe that it traces thousands of threads */
    bool is_calm;    /* nothing new happens, and the programs only compute */
    bool is_over;    /* the supervisor has ended, so probes lead straight back */
    bool is_verbose;
    struct session session;
    struct supervisor *supervisor;
} model;

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare. */
#define TASK_EACH(task)                                                                            \
    for (struct model_task *task = model.tasks; task < model.tasks + model.task_count; task++)     \
        if (task->state != MODEL_DEAD)
/* NOLINTEND(bugprone-macro-parentheses) */

/* main.c */
unsigned model_choose(unsigned count);
void model_log(const char *format, ...) PRINTF_LIKE(1, 2);
/* Ends the run with a failure unless the rule holds. */
void model_require(bool holds, pid_t tid, const char *rule);

/* tasks.c */
struct model_task *model_find(pid_t tid);
unsigned model_count_live(const struct model_group *group); /* NULL for all */
struct model_task *model_clone(struct model_task *creator, uint64_t flags);
void model_trap(struct model_task *task, int signal, int event);
void model_kill_others(struct model_group *group, const struct model_task *spared);
void model_begin_exit(struct model_task *task);
void model_finish_exit(struct model_task *task);
bool model_can_be_reaped(const struct model_task *task);
void model_reap(struct model_task *task);
bool model_is_alone(const struct model_task *task);
void model_finish_exec(struct model_task *task);
bool model_is_dying(const struct model_task *task);

/* signals.c */
void model_send(struct model_group *group, struct model_task *task, const siginfo_t *info);
bool model_has_signal(const struct model_task *task);
/* False if there was nothing to take. */
bool model_take_signal(struct model_task *task);
void model_deliver(struct model_task *task);
bool model_is_caught(int signal);

/* ledger.c: the signals that must be delivered exactly once */
void ledger_send(struct model_group *group, struct model_task *task, int signal);
void ledger_deliver(const struct model_task *task, const siginfo_t *info);
/* An exit or an exec may take signals with it: those for that task, or for any if it is NULL. */
void ledger_excuse(const struct model_group *group, const struct model_task *task);
void ledger_check(void);

/* calls.c */
void model_begin_call(struct model_task *task, long number);
bool model_can_run(const struct model_task *task);
void model_run(struct model_task *task);

/* program.c */
void model_run_instruction(struct model_task *task);

/* driver.c */
void driver_start(void);
/* One thing happens, and some time passes. */
void driver_step(void);
/* The world may go on before any call of the supervisor's. */
void driver_interleave(void);
/* These two are for when the supervisor polls. */
bool driver_asks_for_work(void);
bool driver_wants_end(void);

/* script.c */
void script_create(void);
void script_arm(void);
/* Whether the task has the context with which no probe fires. */
bool script_passes_by(const struct model_task *task);

/* helper.c */
void model_helper_step(void);
bool model_helper_has_answer(int channel);

/* verdict.c */
void verdict_after_calm(uint64_t since);

#endif
