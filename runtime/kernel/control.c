/* The module's life and its control file. Nothing happens until the runner opens that, and all is
   undone when it is closed, so a module whose runner has died is inert and can be unloaded. */
#include "runtime/kernel/director.h"
#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/handlers/heap.h"
#include "runtime/kernel/probes/lifecycle.h"
#include "runtime/kernel/probes/uprobes.h"
#include "runtime/kernel/processes/files.h"
#include "runtime/kernel/processes/images.h"
#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/processes/texts.h"
#include "runtime/kernel/procfs.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/machine.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/run/workers.h"
#include "runtime/kernel/stepping/stepping.h"

#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/proc_fs.h>

/* How a later run tells a module that was left behind from one that is about to be opened. */
static int ptap_loader;
module_param(ptap_loader, int, 0400);

static DEFINE_MUTEX(control_lock);
static struct proc_dir_entry *control_file;
static struct task_struct *director;
static bool was_opened, is_configured;

/* What the runner asks of the script's code, which needs a worker's stack. */
static struct errand {
    struct ptap_setting setting;
    struct ptap_control *request;
    bool succeeded;
} errand;

static void do_setting(struct ptap_context *context)
{
    ptap_module.globals[errand.setting.global].set(context, errand.setting.number,
                                                   errand.setting.string);
}

static void do_control(struct ptap_context *context)
{
    errand.succeeded = ptap_module.control(context, errand.request);
}

static long configure(const void __user *from)
{
    struct ptap_configuration *wanted = &ptap_run.configuration;
    if (ptap_run.supervisor)
        return -EBUSY;
    if (copy_from_user(wanted, from, sizeof *wanted))
        return -EFAULT;
    if (wanted->version != ptap_module.version)
        return -EPROTO;
    wanted->zone[sizeof wanted->zone - 1] = wanted->module_name[sizeof wanted->module_name - 1] = 0;
    ptap_run.supervisor = get_pid(task_tgid(current));
    ptap_run.pid_namespace = task_active_pid_ns(current);
    ptap_run.target = find_get_pid(wanted->target);
    rcu_read_lock();
    ptap_run.tracer = get_pid_task(find_vpid(wanted->tracer), PIDTYPE_PID);
    rcu_read_unlock();
    if (!ptap_run.tracer || (wanted->target && !ptap_run.target))
        return -ESRCH;
    PTAP_EACH_SITE(site)
    ptap_run.kinds |= 1U << site->kind;
    ptap_run.has_atomic_events =
        ptap_run.kinds & (PTAP_KERNEL_KINDS | (wanted->has_targets ? 0 : PTAP_KIND(PROFILE)));
    ptap_run.switches = kvzalloc(ptap_module.site_count / 8 + 1, PTAP_GFP);
    if (!ptap_run.switches)
        return -ENOMEM;
    long error = ptap_ring_start() ?: ptap_workers_start() ?: ptap_event_call(ptap_module.start) ?: ptap_procfs_make_files();
    smp_store_release(&is_configured, !error);
    return error;
}

static long set_global(const void __user *from)
{
    if (copy_from_user(&errand.setting, from, sizeof errand.setting))
        return -EFAULT;
    if (director || errand.setting.global >= ptap_module.global_count)
        return -EINVAL;
    char *string = kvzalloc(ptap_limits.string_size, PTAP_GFP);
    long error = string
                     ? strncpy_from_user(string, errand.setting.string, ptap_limits.string_size - 1)
                     : -ENOMEM;
    errand.setting.string = string;
    if (error >= 0)
        error = ptap_event_call(do_setting);
    kvfree(string);
    return error;
}

/* A global that was set may have made a condition true. */
static long serve_control(void __user *argument)
{
    errand.request = vmemdup_user(argument, sizeof *errand.request);
    if (IS_ERR(errand.request))
        return PTR_ERR(errand.request);
    long error = ptap_event_call(do_control)
                     ?: !errand.succeeded                                            ? -EINVAL
                    : copy_to_user(argument, errand.request, sizeof *errand.request) ? -EFAULT
                                                                                     : 0;
    if (!error && errand.request->operation == PTAP_CONTROL_SET && ptap_is_running())
        ptap_arming_await();
    kvfree(errand.request);
    return error;
}

static long switch_sites(const void __user *from)
{
    struct ptap_bytes switches;
    if (copy_from_user(&switches, from, sizeof switches) ||
        switches.size > ptap_module.site_count / 8 + 1 ||
        copy_from_user(ptap_run.switches, switches.bytes, switches.size))
        return -EFAULT;
    return !ptap_is_running() || ptap_arming_await() ? 0 : -ETIMEDOUT;
}

/* While the director starts, a target must wait for the runner's next try. */
static long add_target(pid_t number)
{
    if (!director)
        return ptap_processes_add_target(number);
    if (smp_load_acquire(&ptap_run.stage) != PTAP_STAGE_STARTED || !ptap_is_running() ||
        !(ptap_run.kinds & ~PTAP_OWN_KINDS) || !ptap_lifecycle_add_target(number))
        return 0;
    ptap_uprobes_renew();
    return 1;
}

static long start_director(void)
{
    if (director)
        return -EBUSY;
    struct task_struct *thread = kthread_create(ptap_director, NULL, "ptap-director");
    if (IS_ERR(thread))
        return PTR_ERR(thread);
    director = get_task_struct(thread);
    wake_up_process(thread);
    return 0;
}

static long get_progress(void __user *to)
{
    struct ptap_progress progress = {.stage = smp_load_acquire(&ptap_run.stage)};
    progress.process_count = ptap_process_count();
    progress.status = ptap_status;
    progress.lost_records = atomic64_read(&ptap_run.lost_records);
    progress.lost_bytes = atomic64_read(&ptap_run.lost_bytes);
    progress.lost_returns = atomic64_read(&ptap_run.lost_returns);
    progress.missed = atomic64_read(&ptap_run.missed);
    return copy_to_user(to, &progress, sizeof progress) ? -EFAULT : 0;
}

static long obey(unsigned command, void __user *argument)
{
    struct ptap_hooks hooks;
    struct ptap_answer answer;
    switch (command) {
    case PTAP_SET:
        return set_global(argument);
    case PTAP_ADD_HOOKS:
        return copy_from_user(&hooks, argument, sizeof hooks) ? -EFAULT : ptap_uprobes_add(&hooks);
    case PTAP_ADD_TARGET:
        return add_target((pid_t)(unsigned long)argument);
    case PTAP_SWITCH:
        return switch_sites(argument);
    case PTAP_CONTROL:
        return serve_control(argument);
    case PTAP_POST:
        return ptap_procfs_post(argument);
    case PTAP_COLLECT:
        return ptap_procfs_collect(argument);
    case PTAP_START:
        return start_director();
    case PTAP_STOP:
        ptap_stop_running();
        return 0;
    case PTAP_SUMMARISE:
        smp_store_release(&ptap_status.summary_wanted, (uint16_t)(unsigned long)argument);
        wake_up_all(&ptap_run.waits);
        return 0;
    case PTAP_GET_PROGRESS:
        return get_progress(argument);
    case PTAP_TAKE_REQUEST:
        return ptap_request_take(argument);
    case PTAP_ANSWER:
        return copy_from_user(&answer, argument, sizeof answer) ? -EFAULT
                                                                : ptap_request_answer(&answer);
    case PTAP_GET_PROBE_STATES:
        return copy_to_user(argument, ptap_module.probe_states,
                            ptap_module.probe_count * sizeof *ptap_module.probe_states)
                   ? -EFAULT
                   : 0;
    default:
        return -ENOTTY;
    }
}

static long on_ioctl(struct file *file, unsigned command, unsigned long argument)
{
    mutex_lock(&control_lock);
    long result = command == PTAP_CONFIGURE ? configure((void __user *)argument)
                  : is_configured           ? obey(command, (void __user *)argument)
                                            : -EINVAL;
    mutex_unlock(&control_lock);
    return result;
}

static ssize_t on_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
    mutex_lock(&control_lock);
    ssize_t result = is_configured ? ptap_ring_read(to, size) : -EINVAL;
    mutex_unlock(&control_lock);
    return result;
}

/* Handlers seldom wake the runner, which therefore polls with a time limit. */
static __poll_t on_poll(struct file *file, poll_table *table)
{
    poll_wait(file, &ptap_run.news, table);
    bool is_over = READ_ONCE(ptap_run.stage) == PTAP_STAGE_FINISHED;
    return (ptap_ring_has_records() || is_over ? EPOLLIN : 0) |
           (ptap_has_requests() || ptap_procfs_is_answered() ? EPOLLPRI : 0);
}

static int on_open(struct inode *inode, struct file *file)
{
    if (!capable(CAP_SYS_MODULE))
        return -EPERM;
    if (xchg(&was_opened, true) || !try_module_get(THIS_MODULE))
        return -EBUSY;
    return nonseekable_open(inode, file);
}

static int on_release(struct inode *inode, struct file *file)
{
    WRITE_ONCE(ptap_run.abandoned, true);
    ptap_stop_running();
    if (director) {
        kthread_stop(director);
        put_task_struct(director);
    }
    ptap_procfs_release();
    ptap_uprobes_remove();
    ptap_stepping_release();
    ptap_lifecycle_release();
    ptap_images_release();
    ptap_files_release();
    ptap_texts_release();
    ptap_wakes_finish();
    ptap_workers_release();
    ptap_heap_release();
    ptap_ring_release();
    kvfree(ptap_run.switches);
    if (ptap_run.tracer)
        put_task_struct(ptap_run.tracer);
    put_pid(ptap_run.supervisor);
    put_pid(ptap_run.target);
    ptap_loader = 0;
    /* Removing the control file waits for this function to return. */
    module_put(THIS_MODULE);
    return 0;
}

static const struct proc_ops control_operations = {
    .proc_open = on_open,
    .proc_read = on_read,
    .proc_poll = on_poll,
    .proc_ioctl = on_ioctl,
    .proc_release = on_release,
};

static int __init ptap_load(void)
{
    char name[sizeof PTAP_CONTROL_PREFIX + MODULE_NAME_LEN];
    ptap_format(name, sizeof name, PTAP_CONTROL_PREFIX "%s", THIS_MODULE->name);
    control_file = proc_create(name, 0400, NULL, &control_operations);
    return control_file ? 0 : -ENOMEM;
}

static void __exit ptap_unload(void)
{
    proc_remove(control_file);
    rcu_barrier(); /* some callbacks are this module's code */
}

module_init(ptap_load);
module_exit(ptap_unload);
MODULE_LICENSE("Dual MIT/GPL");
MODULE_DESCRIPTION("A ptap script");
