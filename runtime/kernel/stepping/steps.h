/* Which events of itrace and btrace a thread's steps make. */
#ifndef PTAP_RUNTIME_KERNEL_STEPPING_STEPS_H
#define PTAP_RUNTIME_KERNEL_STEPPING_STEPS_H

#include "runtime/kernel/run/workers.h"
#include "runtime/kernel/stepping/steppers.h"

#define PTAP_STEPPING_KINDS (PTAP_KIND(ITRACE) | PTAP_KIND(BTRACE))

/* Lists the sites of those kinds. False after reporting why not. */
bool ptap_steps_start(void);
void ptap_steps_release(void);

/* Whether the site's condition holds, and the user has not switched it off. */
bool ptap_steps_is_site_on(const struct ptap_site *site);
/* Whether any itrace or btrace site passes the test. */
bool ptap_steps_is_any_site(bool (*test)(const struct ptap_site *site));
/* A bit for each site that is on for all threads; sites may share a bit. */
unsigned long ptap_steps_shared_sites_on(void);

/* Queues the thread's stepper if the thread is to be traced, and returns it; or else NULL. */
struct ptap_stepper *ptap_step_if_traced(struct task_struct *task);
/* Returns whether the thread is to trap after its next instruction. It may sleep. */
bool ptap_step(struct ptap_stepper *stepper, struct pt_regs *registers);
/* The thread is about to be sent to a signal's handler. */
void ptap_step_interrupt(struct ptap_stepper *stepper, struct pt_regs *registers, int signal);
/* Runs the itrace and btrace sites at a uprobe's instruction, in an event that has begun. */
void ptap_steps_visit(struct ptap_event *event, bool is_call);

#endif
