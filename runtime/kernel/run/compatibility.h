/* What differs between versions of the kernel, on any machine. */
#ifndef PTAP_RUNTIME_KERNEL_RUN_COMPATIBILITY_H
#define PTAP_RUNTIME_KERNEL_RUN_COMPATIBILITY_H

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/srcu.h>
#include <linux/tracepoint.h>
#include <linux/uprobes.h>
#include <linux/version.h>

#define PTAP_SINCE(major, minor) (LINUX_VERSION_CODE >= KERNEL_VERSION(major, minor, 0))

#if !PTAP_SINCE(6, 1)
#error "the kernel runtime needs Linux 6.1 or later"
#endif

/* For a large local on a hot path, which some kernels would have the compiler clear. */
#if __has_attribute(uninitialized)
#define PTAP_UNSET __attribute__((uninitialized))
#else
#define PTAP_UNSET
#endif

/* Uprobes. A consumer that was detached may be freed only after ptap_uprobes_settle(). */

#if PTAP_SINCE(6, 13)
#define PTAP_UPROBE_HANDLER(name)                                                                  \
    int name(struct uprobe_consumer *consumer, struct pt_regs *registers, __u64 *data)
#else
#define PTAP_UPROBE_HANDLER(name)                                                                  \
    int name(struct uprobe_consumer *consumer, struct pt_regs *registers)
#endif

#if PTAP_SINCE(6, 12)
#define PTAP_UPROBE_FILTER(name)                                                                   \
    bool name(struct uprobe_consumer *consumer, struct mm_struct *memory)
#else
#define PTAP_UPROBE_FILTER(name)                                                                   \
    bool name(struct uprobe_consumer *consumer, enum uprobe_filter_ctx when,                       \
              struct mm_struct *memory)
#endif

/* The result is for ptap_uprobe_detach(), or an error. */
static inline void *ptap_uprobe_attach(struct inode *inode, loff_t offset, loff_t semaphore,
                                       struct uprobe_consumer *consumer)
{
#if PTAP_SINCE(6, 12)
    return uprobe_register(inode, offset, semaphore, consumer);
#else
    return ERR_PTR(uprobe_register_refctr(inode, offset, semaphore, consumer));
#endif
}

static inline void ptap_uprobe_detach(void *handle, struct inode *inode, loff_t offset,
                                      struct uprobe_consumer *consumer)
{
#if PTAP_SINCE(6, 12)
    uprobe_unregister_nosync(handle, consumer);
#else
    uprobe_unregister(inode, offset, consumer);
#endif
}

static inline void ptap_uprobes_settle(void)
{
#if PTAP_SINCE(6, 12)
    uprobe_unregister_sync();
#endif
}

/* Tracepoints. From 6.13 on those at system calls may sleep. Until then none may, but what they
   need is only that their list of callbacks stays in memory, and a reader of tracepoint_srcu keeps
   it there: see ptap_sleep_begin(). */

#if PTAP_SINCE(6, 13)
#define PTAP_SYSCALL_TRACEPOINTS_SLEEP true
#define PTAP_TRACEPOINTS_CAN_BE_HELD false
#define PTAP_TRACEPOINT_READERS ((struct srcu_struct *)NULL)
#else
#define PTAP_SYSCALL_TRACEPOINTS_SLEEP false
#define PTAP_TRACEPOINTS_CAN_BE_HELD true
#define PTAP_TRACEPOINT_READERS (&tracepoint_srcu)
#endif

/* Later kernels leave preemption on in the others too, since they read that list under an SRCU. */
static inline bool ptap_tracepoint_may_sleep(void)
{
    return PTAP_SINCE(6, 13) && preemptible() && !rcu_preempt_depth();
}

#if PTAP_SINCE(6, 16)
#define PTAP_EXIT_CALLBACK(name) void name(void *data, struct task_struct *task, bool group_dead)
#else
#define PTAP_EXIT_CALLBACK(name) void name(void *data, struct task_struct *task)
#endif

/* Threads of a process that never run its code. */

#if PTAP_SINCE(6, 4)
#define PTAP_WORKER_FLAGS (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER)
#else
#define PTAP_WORKER_FLAGS (PF_KTHREAD | PF_IO_WORKER)
#endif

/* Whether this memory is of a child that has not been woken yet. The caller holds the RCU lock. */
static inline bool ptap_is_being_forked(const struct mm_struct *memory)
{
#ifdef CONFIG_MEMCG
    const struct task_struct *owner = rcu_dereference(memory->owner);
    return owner && smp_load_acquire(&owner->__state) & TASK_NEW;
#else
    return false;
#endif
}

/* Modules, and the returns of the kernel's functions. */

static inline const char *ptap_module_constants(const struct module *module, size_t *size)
{
#if PTAP_SINCE(6, 4)
    *size = module->mem[MOD_RODATA].size;
    return module->mem[MOD_RODATA].base;
#else
    *size = module->core_layout.ro_size - module->core_layout.text_size;
    return (const char *)module->core_layout.base + module->core_layout.text_size;
#endif
}

static inline unsigned long ptap_module_per_cpu(const struct module *module)
{
#ifdef CONFIG_SMP
    return (unsigned long)module->percpu;
#else
    return 0;
#endif
}

#if PTAP_SINCE(6, 5)
#define PTAP_RETHOOK_HANDLER(name)                                                                 \
    void name(struct rethook_node *node, void *data, unsigned long address,                        \
              struct pt_regs *registers)
#else
#define PTAP_RETHOOK_HANDLER(name)                                                                 \
    void name(struct rethook_node *node, void *data, struct pt_regs *registers)
#endif

/* Timers. */

static inline void ptap_hrtimer_setup(struct hrtimer *timer,
                                      enum hrtimer_restart (*function)(struct hrtimer *timer),
                                      enum hrtimer_mode mode)
{
#if PTAP_SINCE(6, 13)
    hrtimer_setup(timer, function, CLOCK_MONOTONIC, mode);
#else
    hrtimer_init(timer, CLOCK_MONOTONIC, mode);
    timer->function = function;
#endif
}

/* Files. */

static inline struct timespec64 ptap_modification_time(const struct inode *inode)
{
#if PTAP_SINCE(6, 7)
    return inode_get_mtime(inode);
#else
    return inode->i_mtime;
#endif
}

static inline struct file *ptap_executable_of(struct mm_struct *memory)
{
    struct file *file;
    rcu_read_lock();
#if PTAP_SINCE(6, 7)
    file = get_file_rcu(&memory->exe_file);
#else
    file = rcu_dereference(memory->exe_file);
    if (file && !get_file_rcu(file))
        file = NULL;
#endif
    rcu_read_unlock();
    return file;
}

/* On overlayfs, the path by which the file was opened rather than that in its layer. */
static inline const struct path *ptap_path_of(struct file *file)
{
#if PTAP_SINCE(6, 7)
    return file_user_path(file);
#else
    return &file->f_path;
#endif
}

/* A process's resident pages of one kind. Each processor may keep back a part of the count, and the
   kernel's own sum takes a lock, which a kprobe may be inside. */
static inline int64_t ptap_count_pages(struct mm_struct *memory, int kind)
{
#if PTAP_SINCE(6, 2) && defined(CONFIG_SMP)
    struct percpu_counter *counter = &memory->rss_stat[kind];
    int64_t count = percpu_counter_read(counter);
    int cpu;
    if (!percpu_counter_initialized(counter))
        return 0;
    for_each_online_cpu(cpu)
    {
        count += *per_cpu_ptr(counter->counters, cpu);
    }
    return count > 0 ? count : 0;
#else
    return get_mm_counter(memory, kind);
#endif
}

#endif
