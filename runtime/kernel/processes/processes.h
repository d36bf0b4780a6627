/* One record for each traced process. The process's own threads can use it without a reference. */
#ifndef PTAP_RUNTIME_KERNEL_PROCESSES_PROCESSES_H
#define PTAP_RUNTIME_KERNEL_PROCESSES_PROCESSES_H

#include "runtime/kernel/run/run.h"

struct ptap_watchpoint {
    const struct ptap_site *site; /* NULL in one that is not in use */
    uint64_t address, value;      /* as last seen */
};

struct ptap_process {
    struct hlist_node link;
    struct rcu_head rcu;
    refcount_t references;
    struct pid *pid;
    pid_t number, parent_number; /* as scripts see them */
    uint64_t address_space;
    struct file *program;
    uint32_t executable; /* the module's object that it runs, or PTAP_NONE */
    bool in_target_set, launching, begun;
    char name[TASK_COMM_LEN]; /* as its program began */
    struct xarray ended;      /* threads that are on their way out */
    spinlock_t lock;          /* for changes to the rest */
    struct ptap_counted_image *image;
    DECLARE_HASHTABLE(notes, 6);
    unsigned note_count;
    struct ptap_watchpoint watchpoints[PTAP_DEBUG_REGISTERS];
};

/* Decides, once, whether the run traces every process or only some. */
void ptap_processes_choose(void);
/* Before the start: notes a process of -x or of the cgroup. Returns 1, or a negated error number.
 */
long ptap_processes_add_target(pid_t number);
/* Whether the task's process is one of those, or descends from one and is to be traced for that. */
bool ptap_is_target(struct task_struct *task);
/* Whether the task's process is ptap's own, or is the kernel's. */
bool ptap_is_never_traced(struct task_struct *task);
/* Whether the task's process is to be traced, though it be no target. */
bool ptap_is_chosen(struct task_struct *task);
/* Enters a new record. Returns it, or the one that was there, or NULL if the process is dying. */
struct ptap_process *ptap_process_insert(struct ptap_process *process, struct task_struct *task);
/* Notes that a thread exits. True for the last, with which the record leaves the table. */
bool ptap_process_note_exit(struct ptap_process *process, struct task_struct *task);
/* The handlers of a process that has left the table have run. */
void ptap_process_note_end(void);
/* Empties the table, and hands each record to `release`. */
void ptap_processes_clear(void (*release)(struct ptap_process *process));

unsigned ptap_process_count(void);
/* NULL if the task is not traced. */
struct ptap_process *ptap_process_of(struct task_struct *task);
/* An atomic event seldom needs its own, and looks it up only now. That lasts until its end. */
struct ptap_event;
struct ptap_process *ptap_process_of_event(const struct ptap_event *event);
/* Likewise, with a reference. */
struct ptap_process *ptap_process_hold(struct task_struct *task);
/* Records which program the task runs, in a new address space. */
void ptap_process_learn_program(struct ptap_process *process, struct task_struct *task);
/* The process's program, with a reference; or NULL. */
struct file *ptap_process_program(struct ptap_process *process);
/* Looks again at the program, which may have turned out to be one of the module's objects. */
void ptap_process_review(struct ptap_process *process);
bool ptap_scope_has(uint32_t scope, const struct ptap_process *process);
/* Whether a site might fire in that address space. NULL stands for any site. */
bool ptap_site_may_fire_in(const struct ptap_site *site, struct mm_struct *memory);

#endif
