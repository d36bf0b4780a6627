/* A stepper is the state of one thread under itrace or btrace. Its work runs in that thread, just
   before the thread goes back to user space. */
#ifndef PTAP_RUNTIME_KERNEL_STEPPING_STEPPERS_H
#define PTAP_RUNTIME_KERNEL_STEPPING_STEPPERS_H

#include "runtime/kernel/run/run.h"
#include "runtime/kernel/stepping/decoder.h"

#define PTAP_MOST_INTERRUPTIONS 8

/* An instruction that a thread has come to. */
struct ptap_step {
    uint64_t address, stack, source;
    uint8_t arrival;
    bool is_reported;
};

/* A thread that has been stepped or chosen has one. It lasts until the thread is dead, and but
   for the first part only that thread changes it. */
struct ptap_stepper {
    struct hlist_node link;
    struct rcu_head rcu;
    struct task_struct *task;
    struct callback_head work;
    raw_spinlock_t queueing;
    int is_queued;      /* until the work has ended */
    bool is_active;     /* its traps are of interest */
    uint64_t chosen_in; /* the address space in which it called trace_thread(1), or 0 */

    bool owns_trap; /* single-stepping is on, and ptap turned it on */
    bool
        shares_trap; /* single-stepping was on already: by the program, a debugger or another run */
    bool must_hide_trap; /* the program has stored that single-stepping is on */

    /* What has happened since the work last ran. */
    bool has_run, has_left_call, has_hit_breakpoint;
    uint64_t signalled_at;

    uint64_t followed_in; /* the address space of `step`, or 0 if there is no step */
    struct ptap_step step;
    struct ptap_decoded decoded;
    struct ptap_code code;
    const char *text; /* NULL until a handler may want it */
    bool is_under_breakpoint;
    struct pt_regs before;
    /* Steps that a signal came before, oldest first. */
    struct ptap_step interruptions[PTAP_MOST_INTERRUPTIONS];
    unsigned interruption_count;
};

/* From now on steppers can be added, and `work` is what each runs when it is queued. */
void ptap_steppers_open(void (*work)(struct ptap_stepper *stepper));
/* Leaves every thread as if it had never been stepped, even one that is stopped. `withdraw` turns
   single-stepping off in a thread that is not running. */
void ptap_steppers_close(void (*withdraw)(struct ptap_stepper *stepper, struct pt_regs *registers));
/* Frees them all, once nothing can reach them. */
void ptap_steppers_release(void);
/* Frees those of dead threads. */
void ptap_steppers_reap(void);

/* NULL if the task has none. */
struct ptap_stepper *ptap_stepper_of(const struct task_struct *task);
/* The calling thread's, if its traps are of interest; or NULL. */
struct ptap_stepper *ptap_active_stepper(void);
/* Finds or adds one. NULL if there is no memory, or the run is over. */
struct ptap_stepper *ptap_stepper_for(struct task_struct *task);
/* Has the thread run its work before it next runs code of its own. */
void ptap_stepper_queue(struct ptap_stepper *stepper);

#endif
