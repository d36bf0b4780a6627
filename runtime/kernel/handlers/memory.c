/* The target's memory. What is resident is read at once. A page that is not, such as that of a
   string which the program has yet to touch, is faulted in if the handler can sleep. */
#include "runtime/kernel/library/memory.h"
#include "runtime/kernel/run/workers.h"

static bool is_at_hand(const struct ptap_event *event)
{
    return event->task == current && !event->has_no_memory && current->mm &&
           !(current->flags & PF_KTHREAD);
}

static bool is_kernels(struct ptap_context *context, uint64_t address)
{
    return ptap_host(context)->sees_kernel && address >= TASK_SIZE_MAX;
}

/* With no target at hand, only the ptap command's own arguments and environment can be read. */
static bool access_other_task(struct ptap_event *event, void *bytes, uint64_t address, size_t size,
                              unsigned flags)
{
    if (event->has_no_memory || size > INT_MAX || !ptap_sleep_begin(event))
        return false;
    struct mm_struct *memory = get_task_mm(event->task);
    bool is_allowed =
        memory &&
        (!event->is_own || (!flags && address >= memory->arg_start && address < memory->env_end));
    bool done = is_allowed && access_process_vm(event->task, address, bytes, size, flags) == size;
    if (memory)
        mmput(memory);
    ptap_sleep_end(event);
    return done;
}

bool ptap_host_read(struct ptap_context *context, void *to, uint64_t address, size_t size)
{
    struct ptap_event *event = ptap_event(context);
    const void __user *from = (const void __user *)address;
    if (is_kernels(context, address))
        return ptap_kernel_read(context, to, address, size);
    if (!is_at_hand(event))
        return access_other_task(event, to, address, size, 0);
    /* An interrupt, or a kprobe's trap, may have come in the midst of a change of address space. */
    if (!in_task())
        return !copy_from_user_nofault(to, from, size);
    if (!__access_ok(from, size))
        return false;
    pagefault_disable();
    unsigned long left = raw_copy_from_user(to, from, size);
    pagefault_enable();
    if (left && ptap_sleep_begin(event)) {
        left = raw_copy_from_user(to, from, size);
        ptap_sleep_end(event);
    }
    return !left;
}

bool ptap_host_load(struct ptap_context *context, uint64_t address, unsigned size, uint64_t *value)
{
    if (size == sizeof *value && address < TASK_SIZE_MAX && is_at_hand(ptap_event(context)) &&
        in_task()) {
        pagefault_disable();
        int error = __access_ok((void __user *)address, size)
                        ? __get_user(*value, (uint64_t __user *)address)
                        : -EFAULT;
        pagefault_enable();
        if (!error)
            return true;
    }
    *value = 0;
    return ptap_host_read(context, value, address, size);
}

int64_t ptap_host_read_string(struct ptap_context *context, char *to, uint64_t address, size_t size)
{
    return ptap_read_string_with(ptap_host_read, context, to, address, size);
}

bool ptap_host_write(struct ptap_context *context, uint64_t address, const void *from, size_t size)
{
    struct ptap_event *event = ptap_event(context);
    if (is_kernels(context, address))
        return ptap_kernel_write(context, address, from, size);
    if (!is_at_hand(event))
        return access_other_task(event, (void *)from, address, size, FOLL_WRITE);
    if (!ptap_sleep_begin(event))
        return !copy_to_user_nofault((void __user *)address, from, size);
    unsigned long left = copy_to_user((void __user *)address, from, size);
    ptap_sleep_end(event);
    return !left;
}
