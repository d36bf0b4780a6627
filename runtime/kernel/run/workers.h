/* An event is one occasion on which handlers run. It borrows a worker: a context, with a stack that
   is large enough for any handler of the module, where the kernel's own has 16 kB. */
#ifndef PTAP_RUNTIME_KERNEL_RUN_WORKERS_H
#define PTAP_RUNTIME_KERNEL_RUN_WORKERS_H

#include "runtime/kernel/run/callbacks.h"

enum ptap_worker_mode {
    PTAP_MODE_TASK,       /* it may sleep */
    PTAP_MODE_TRACEPOINT, /* it may sleep if ptap_sleep_begin() says so */
    PTAP_MODE_ATOMIC,     /* it may be anywhere in the kernel, and can take none of its locks */
};

/* Whoever has an event fills in the first part. */
struct ptap_event {
    enum ptap_worker_mode mode;
    const struct ptap_callback *tracepoint; /* under PTAP_MODE_TRACEPOINT */
    struct task_struct *task;
    struct ptap_process *process;   /* or NULL */
    struct pt_regs *registers;      /* or NULL */
    const char *name;               /* of the task, if it has changed since; or NULL */
    const uint64_t *arguments;      /* of a tracepoint that the script names */
    struct pt_regs *callback_frame; /* where the kernel's stack starts if there are no registers */
    struct ptap_sample *sample;     /* or NULL */
    const struct ptap_access *access; /* at a watchpoint in the kernel */
    bool is_own;                      /* begin, end or a timer: the task is the ptap command */
    bool has_no_memory, is_syscall;

    struct ptap_context *context;
    struct ptap_counted_image *image;
    struct ptap_tracepoint_hold *hold;
    uint64_t looping_since, pinned_since, waiting_since;
    uint64_t charged_since;   /* 0 unless its time counts towards an overload */
    unsigned long interrupts; /* as they were before an atomic event */
    uint32_t sleeps;          /* for the lock that it is waiting for */
    bool pinned;
};

/* What lies just below a context. Its stack lies below that. */
struct ptap_worker {
    struct ptap_event *event; /* NULL while it is free */
    struct task_struct *owner;
    void *memory;
    char names[2][TASK_COMM_LEN];
    char path[PATH_MAX];
    uint8_t vectors[PTAP_VECTOR_STATE_SIZE] __aligned(64);
};

static inline struct ptap_worker *ptap_worker(struct ptap_context *context)
{
    return (struct ptap_worker *)context - 1;
}

static inline struct ptap_event *ptap_event(struct ptap_context *context)
{
    return ptap_worker(context)->event;
}

int ptap_workers_start(void);
void ptap_workers_release(void);
/* Sets the event's `context`, and pins the event if it must be. False, with the hit counted as
   missed, if no worker can be had. */
bool ptap_worker_borrow(struct ptap_event *event);
void ptap_worker_return(struct ptap_event *event);
/* The event that this processor is held for, or NULL if the caller may sleep. */
struct ptap_event *ptap_pinned_event(void);
/* For a task that is in no handler, and must do what one may do too. */
void ptap_without_events(void (*function)(void));
/* Whether some handler has let go of its processor, perhaps with locks of the script's. */
bool ptap_has_sleeping_handler(void);
/* Whether this task is in a handler, or an interrupt has found it in one. */
bool ptap_is_in_handler(void);
/* What may sleep goes between these two. If the first says no, the second is not called. */
bool ptap_sleep_begin(struct ptap_event *event);
void ptap_sleep_end(struct ptap_event *event);
/* A tracepoint's callback has one event, and calls this last. */
void ptap_tracepoint_end(struct ptap_event *event);

static inline struct ptap_event ptap_own_event(void)
{
    return (struct ptap_event){.task = ptap_run.tracer, .is_own = true};
}

#endif
