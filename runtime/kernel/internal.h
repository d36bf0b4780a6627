/* What the files of the kernel host share among themselves. They are compiled as one unit, so that
   the kernel's headers are read once: their static names must differ. */
#ifndef PTAP_RUNTIME_KERNEL_INTERNAL_H
#define PTAP_RUNTIME_KERNEL_INTERNAL_H

#include "runtime/kernel/compatibility.h"

#include <linux/hashtable.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <linux/wait.h>
#include <linux/xarray.h>

/* The kernel's string functions come first: see host.h. */
#include "abi/kernel/control.h"
#include "runtime/core/embedded.h"

#define PTAP_KIND(kind) (1U << PTAP_SITE_##kind)
#define PTAP_KPROBE_KINDS (PTAP_KIND(KPROBE) | PTAP_KIND(KPROBE_RETURN))
#define PTAP_OWN_KINDS (PTAP_KIND(BEGIN) | PTAP_KIND(END) | PTAP_KIND(ERROR) | PTAP_KIND(TIMER))
/* Those whose handlers may find that they cannot sleep. */
#define PTAP_UNSLEEPING_KINDS                                                                      \
    ~(PTAP_OWN_KINDS | PTAP_KIND(ENTRY) | PTAP_KIND(STATEMENT) | PTAP_KIND(RETURN))
#define PTAP_IMAGE_NEEDS                                                                           \
    (PTAP_NEEDS_UNWIND | PTAP_NEEDS_SYMBOLS | PTAP_NEEDS_LINES | PTAP_NEEDS_IMAGE)
/* Better an error in the script than the out-of-memory killer. */
#define PTAP_GFP (GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

#define PTAP_EACH_SITE(site)                                                                       \
    for (const struct ptap_site *(site) = ptap_module.sites;                                       \
         (site) < ptap_module.sites + ptap_module.site_count; (site)++)

extern const struct ptap_module ptap_module;

/* The one run that a module has (control.c). */
struct ptap_run {
    struct ptap_configuration configuration;
    struct task_struct *tracer;
    struct pid *supervisor, *target;
    struct pid_namespace *pid_namespace; /* the runner's: scripts see its numbers */
    uint32_t kinds;                      /* a bit for each kind of site */
    uint8_t *switches;                   /* a bit for each site that live control has turned off */
    enum ptap_stage stage;
    bool abandoned;          /* the runner has gone */
    wait_queue_head_t news;  /* for the runner */
    wait_queue_head_t waits; /* for handlers and the director; woken when the run stops */
    atomic64_t lost_records, lost_bytes, lost_returns, missed;
};

extern struct ptap_run ptap_run;

static inline bool ptap_is_running(void)
{
    return READ_ONCE(ptap_status.phase) == PTAP_PHASE_RUNNING;
}

static inline bool ptap_is_switched_off(const struct ptap_site *site)
{
    size_t index = site - ptap_module.sites;
    return READ_ONCE(ptap_run.switches[index / 8]) >> index % 8 & 1;
}

void ptap_stop_running(void);

/* processes.c: one record for each traced process. Its threads can use it without a reference. */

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
};

void ptap_processes_start(void);
/* Runs the begin probes of the processes and threads that were there before the run. */
void ptap_processes_greet(void);
void ptap_processes_release(void);
unsigned ptap_process_count(void);
struct ptap_process *ptap_process_of(struct task_struct *task);
/* The process's program, with a reference; or NULL. */
struct file *ptap_process_program(struct ptap_process *process);
/* Its program may have turned out to be one of the module's objects. */
void ptap_process_review(struct ptap_process *process);
bool ptap_scope_has(uint32_t scope, const struct ptap_process *process);
/* Whether a site might fire in that address space. NULL stands for any site. */
bool ptap_site_may_fire_in(const struct ptap_site *site, struct mm_struct *memory);
void ptap_on_fork(void *data, struct task_struct *parent, struct task_struct *child);
void ptap_on_exec(void *data, struct task_struct *task, pid_t old_pid,
                  struct linux_binprm *program);
PTAP_EXIT_CALLBACK(ptap_on_exit);

/* events.c: running handlers. */

enum ptap_mode {
    PTAP_MODE_TASK,       /* it may sleep */
    PTAP_MODE_TRACEPOINT, /* it may sleep if ptap_sleep_begin() says so */
    PTAP_MODE_ATOMIC,     /* it may be anywhere in the kernel, and can take none of its locks */
};

/* Whoever has an event fills in the first part. */
struct ptap_event {
    enum ptap_mode mode;
    const void *tracepoint; /* the `data` of its callback */
    struct task_struct *task;
    struct ptap_process *process; /* or NULL */
    struct pt_regs *registers;    /* or NULL */
    const char *name;             /* of the task, if it has changed since; or NULL */
    bool is_own;                  /* begin, end or a timer: the task is the ptap command */
    bool has_no_memory, is_syscall;

    struct ptap_context *context;
    struct ptap_counted_image *image;
    struct ptap_tracepoint_hold *hold;
    uint64_t deadline;
    bool pinned;
};

/* What lies just below a context. Its stack lies below that. */
struct ptap_worker {
    struct ptap_event *event; /* NULL while it is free */
    struct task_struct *owner;
    void *memory;
    char names[2][TASK_COMM_LEN];
    char path[PATH_MAX];
    uint8_t vectors[512] __aligned(64);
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
/* Gives the event a context. False, with the hit counted, if none can be had. */
bool ptap_event_begin(struct ptap_event *event);
void ptap_event_run(struct ptap_event *event, const struct ptap_site *site);
void ptap_event_end(struct ptap_event *event);
/* All three, for the sites of one kind that apply to the event's process. */
void ptap_event_fire(struct ptap_event *event, enum ptap_site_kind kind);
/* The event that this processor is held for, or NULL if the caller may sleep. */
struct ptap_event *ptap_pinned_event(void);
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

/* machine_x86_64.c */

void ptap_machine_import(uint64_t *registers, const struct pt_regs *saved);
void ptap_machine_export(const uint64_t *registers, struct pt_regs *saved);
void ptap_machine_call(struct ptap_context *context, void (*handler)(struct ptap_context *),
                       void *stack_top);
bool ptap_machine_jumps(const struct pt_regs *saved, unsigned condition);
/* At a uprobe on a plain `ret`: spares the thread the trap of stepping it, if that is safe. */
void ptap_machine_hasten_return(struct pt_regs *saved);
unsigned long ptap_machine_vdso(const struct mm_struct *memory);
/* Returns how many frames it found. */
unsigned ptap_machine_kernel_stack(struct pt_regs *saved, uint64_t *frames, unsigned capacity);

/* deferred.c */

struct ptap_deferral;
typedef void ptap_deferred_function(struct ptap_deferral *deferral, struct pt_regs *registers);

struct ptap_deferral {
    struct callback_head work;
    struct task_struct *task; /* NULL while it is free */
    ptap_deferred_function *run;
    const struct ptap_site *site; /* or NULL */
    uint64_t value;
} ____cacheline_aligned;

bool ptap_deferrals_start(void);
/* Once nothing can defer any more. */
void ptap_deferrals_finish(void);
/* Has this thread call `run` before it next runs code of its own. False if there is no room. */
bool ptap_defer(ptap_deferred_function *run, const struct ptap_site *site, uint64_t value);
/* What this thread has yet to finish for the site, or NULL. */
struct ptap_deferral *ptap_deferral_for(const struct ptap_site *site);
/* False if the task is exiting. */
bool ptap_work_push(struct task_struct *task, struct callback_head *work);
/* The caller holds the task's pi_lock, for which the task waits before it runs what it took. */
bool ptap_work_withdraw(struct task_struct *task, struct callback_head *work);

/* heap.c, output.c */

/* Makes the reserve from which kprobes allocate, if it has been used. */
void ptap_heap_top_up(void);
void ptap_heap_release(void);
int ptap_ring_start(void);
void ptap_ring_release(void);
bool ptap_ring_has_records(void);
/* Sleeps until no handler waits for room, or the run is ending. */
void ptap_wait_with_writers(void);
ssize_t ptap_ring_read(char __user *to, size_t size);
/* Sends a warning, or an error that ends the run. For the host's own threads. */
void ptap_report(enum ptap_record_kind kind, const char *format, ...) PTAP_PRINTF_LIKE(2, 3);

/* files.c: the files that are probed or mapped, and what the runner is asked about them. */

enum ptap_request_state {
    PTAP_REQUEST_NEW,
    PTAP_REQUEST_ASKED,
    PTAP_REQUEST_FAILED,
    PTAP_REQUEST_MET,
};

struct ptap_request {
    struct list_head link;
    struct ptap_file *file; /* NULL for a text */
    enum ptap_need_kind kind;
    uint64_t offset;
    enum ptap_request_state state;
    bool armed;
    struct ptap_code code;
    char *text;
};

struct ptap_file {
    struct hlist_node link;
    struct file *file;   /* NULL for the vDSO */
    struct inode *inode; /* the one that is mapped, under any overlay */
    loff_t size;
    struct timespec64 modified;
    bool has_places, is_armed;      /* the second once the keeper has seen them */
    bool was_refused, was_reported; /* it has been written since, and a process has mapped it */
    uint32_t number, object;
    struct ptap_request tables_request;
    struct ptap_answer tables; /* with pointers into the kernel */
    struct xarray return_sites;
};

/* Finds or adds the file. NULL if there is no memory. */
struct ptap_file *ptap_file_for(struct file *opened);
/* Whether the file has been written in place, so that what is known of it is stale. */
bool ptap_file_has_changed(const struct ptap_file *file);
/* Whether earlier contents of the same inode have places. */
bool ptap_file_has_stale_places(const struct ptap_file *file);
/* Warns of each object that a process has mapped after it changed. */
void ptap_files_report_changes(void);
/* The module's object that the inode is, or PTAP_NONE. */
uint32_t ptap_object_of(const struct inode *inode);
/* Asks the runner, unless it has been asked. */
void ptap_request_send(struct ptap_request *request);
/* Sleeps until the answer has come. Returns whether it has, and is yes. */
bool ptap_request_await(struct ptap_request *request);
bool ptap_has_requests(void);
long ptap_request_take(struct ptap_request_for_runner __user *to);
long ptap_request_answer(const struct ptap_answer *answer);
void ptap_files_release(void);

/* texts.c */

/* NULL if the runner does not answer, or there is no memory. */
const char *ptap_text_of(struct ptap_event *event, uint64_t address, const struct ptap_code *code);
void ptap_texts_release(void);

/* images.c */

/* Brings the image up to date if it is plainly stale, before the handler has taken any lock. */
void ptap_image_prepare(struct ptap_event *event);
/* Brings it up to date for certain. */
void ptap_image_check(struct ptap_event *event);
struct ptap_counted_image *ptap_image_share(struct ptap_process *process);
void ptap_image_put(struct ptap_counted_image *image);
void ptap_images_release(void);

/* places.c, returns.c, tracepoints.c, kprobes.c, samples.c: what `ptap_arming_*` switch on and off.
 */

long ptap_places_add(const struct ptap_hooks *wanted);
/* Returns false if it should be called again later. */
bool ptap_places_update(void);
void ptap_places_remove(void);

void ptap_follow_hook(struct ptap_event *event, const struct ptap_hook *hook);
/* Whether the thread came to this entry by a jump of the function's own. */
bool ptap_has_looped(struct ptap_event *event);
void ptap_notes_copy(struct ptap_process *child, struct ptap_process *parent);
void ptap_notes_release(struct ptap_process *process);

bool ptap_tracepoints_start(void);
bool ptap_tracepoint_is_last(const void *data);
/* Whether what the sites of these kinds need must be registered even while none is armed. */
bool ptap_tracepoint_must_stay(uint32_t kinds);
void ptap_tracepoints_update(void);
void ptap_tracepoints_remove(void);

bool ptap_kprobes_start(void);
void ptap_kprobes_update(void);
void ptap_kprobes_remove(void);

bool ptap_samples_start(void);
void ptap_samples_update(void);
void ptap_samples_remove(void);

/* stepping.c: itrace and btrace. */

bool ptap_stepping_start(void);
void ptap_stepping_update(void);
/* Once no other probe can fire. */
void ptap_stepping_finish(void);
void ptap_stepping_release(void);
/* Runs them at a uprobe's instruction, in an event that has begun. */
void ptap_stepping_visit(struct ptap_event *event, bool is_call);
/* The event's handlers may have switched them on. */
void ptap_stepping_notice(struct ptap_event *event);

/* arming.c, director.c */

/* Puts the probes in place. False after reporting why not. */
bool ptap_arming_start(void);
/* Removes them, and waits for the handlers that are running. */
void ptap_arming_finish(void);
bool ptap_is_armed(const struct ptap_site *site);
/* A thread has gone on without what it was waiting for. The keeper warns of that. */
void ptap_note_impatience(void);
/* Sleeps until what has been added or enabled is in place. False if that took too long. */
bool ptap_arming_await(void);
/* Counts the changes to what is armed. */
unsigned ptap_arming_changes(void);

int ptap_director(void *unused);

#endif
