/* What the two halves of itrace and btrace share. stepping_traps.c has a thread come by, in its own
   context, before each instruction; stepping.c decides which events that makes. */
#ifndef PTAP_RUNTIME_KERNEL_STEPPING_H
#define PTAP_RUNTIME_KERNEL_STEPPING_H

#include "runtime/kernel/internal.h"
#include "runtime/kernel/stepping_decoder.h"

#define PTAP_MOST_INTERRUPTIONS 8

/* An instruction that a thread has come to. */
struct ptap_step {
    uint64_t address, stack, source;
    uint8_t arrival;
    bool is_reported;
};

/* One for each thread that has been stepped or chosen. It lasts until the thread is dead, and but
   for the first part only that thread changes it. */
struct ptap_stepper {
    struct hlist_node link;
    struct rcu_head rcu;
    struct task_struct *task;
    struct callback_head work;
    raw_spinlock_t summoning;
    int is_queued;      /* until the work has ended */
    bool is_active;     /* its traps are of interest */
    uint64_t chosen_in; /* the address space in which it called trace_thread(1), or 0 */

    bool owns_flag;   /* the trap flag is set, and ptap set it */
    bool shares_flag; /* it was set already: by the program, a debugger or another run */
    bool must_hide_flag;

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

/* stepping_traps.c */

bool ptap_traps_start(void);
/* Switches the tracepoints at system calls, which slow every process down. */
void ptap_traps_watch_calls(bool wanted);
/* Leaves every thread as if it had never been stepped, even one that is stopped. */
void ptap_traps_finish(void);
struct ptap_stepper *ptap_stepper_of(const struct task_struct *task);
/* Finds or adds one. NULL if there is no memory, or the run is over. */
struct ptap_stepper *ptap_stepper_for(struct task_struct *task);
/* Has the thread call ptap_step() before it next runs code of its own. */
void ptap_stepper_summon(struct ptap_stepper *stepper);
void ptap_steppers_reap(void);

/* stepping.c */

/* Summons the thread if it is to be traced, and returns its stepper; or else NULL. */
struct ptap_stepper *ptap_step_if_traced(struct task_struct *task);
/* Returns whether the thread is to trap after its next instruction. It may sleep. */
bool ptap_step(struct ptap_stepper *stepper, struct pt_regs *registers);
/* The thread is about to be sent to a signal's handler. */
void ptap_step_interrupt(struct ptap_stepper *stepper, const struct pt_regs *registers, int signal);

#endif
