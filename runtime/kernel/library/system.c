/* What the tapsets need of the kernel's constants and functions. */
#include "runtime/kernel/run/symbols.h"
#include "runtime/kernel/run/workers.h"

/* After the kernel's headers. */
#include "runtime/core/sink.h"
#include "runtime/kernel/library/system.h"

#include <linux/sched/loadavg.h>

/* Rounded as /proc/loadavg is. */
int64_t ptap_load_average(unsigned index)
{
    unsigned long load = READ_ONCE(avenrun[index]) + FIXED_1 / 200;
    return LOAD_INT(load) * 100 + LOAD_FRAC(load);
}

int64_t ptap_kernel_jiffies(void)
{
    return jiffies;
}

int64_t ptap_kernel_stack_size(void)
{
    return THREAD_SIZE;
}

/* An interrupt's stack is as large and as aligned as a task's. */
int64_t ptap_kernel_stack_used(struct ptap_context *context)
{
    uint64_t pointer = ptap_host(context)->registers[PTAP_SP];
    return ptap_host(context)->has_registers && pointer >= TASK_SIZE_MAX ? -pointer % THREAD_SIZE
                                                                         : 0;
}

uint64_t ptap_kernel_variable(struct ptap_context *context, const char *name)
{
    if (!ptap_sleep_begin(ptap_event(context)))
        return 0;
    uint64_t address = ptap_symbol_address(name);
    ptap_sleep_end(ptap_event(context));
    return address;
}

/* trace_printk() would put a warning into the kernel's log as the module is loaded. */
void ptap_kernel_trace(const char *line)
{
#ifdef CONFIG_TRACING
    if (*line)
        __trace_puts(_THIS_IP_, line, strlen(line));
#endif
}

void ptap_kernel_log(int64_t level, const char *line)
{
    printk(KERN_SOH "%c%s\n", (int)('0' + clamp_t(int64_t, level, 0, LOGLEVEL_DEBUG)), line);
}

void ptap_kernel_panic(const char *message)
{
    panic("%s", message);
}

bool ptap_fault_is_of_kind(uint64_t fault, int64_t kind)
{
    enum {
        MINOR_FAULT = 2
    };
    static const vm_fault_t bits[] = {
        VM_FAULT_OOM,   VM_FAULT_SIGBUS, [MINOR_FAULT] = VM_FAULT_ERROR | VM_FAULT_MAJOR,
        VM_FAULT_MAJOR, VM_FAULT_NOPAGE, VM_FAULT_LOCKED,
        VM_FAULT_ERROR,
    };
    if (kind < 0 || kind >= ARRAY_SIZE(bits))
        return false;
    return kind == MINOR_FAULT ? !(fault & bits[kind]) : fault & bits[kind];
}

/* Letting go of a process's page may free it, which takes locks that are held with interrupts
   off. */
int64_t ptap_node_of_address(uint64_t address)
{
    struct page *page;
    if (address >= TASK_SIZE_MAX && virt_addr_valid((void *)address))
        return page_to_nid(virt_to_page((void *)address));
    if (address >= TASK_SIZE_MAX || num_online_nodes() == 1 || !in_task() || irqs_disabled() ||
        !current->mm || get_user_pages_fast_only(address & PAGE_MASK, 1, 0, &page) != 1)
        return numa_node_id();
    int node = page_to_nid(page);
    put_page(page);
    return node;
}

/* A set that has a name comes before its parts. */
void ptap_name_allocation_flags(char *destination, uint64_t flags)
{
#define NAMED(flag)                                                                                \
    {                                                                                              \
        (__force unsigned)(flag), #flag                                                            \
    }
    static const struct {
        unsigned bits;
        const char *name;
    } names[] = {
        NAMED(GFP_HIGHUSER_MOVABLE),
        NAMED(GFP_HIGHUSER),
        NAMED(GFP_USER),
        NAMED(GFP_KERNEL),
        NAMED(GFP_NOFS),
        NAMED(GFP_NOIO),
        NAMED(GFP_ATOMIC),
        NAMED(GFP_NOWAIT),
        NAMED(__GFP_DMA),
        NAMED(__GFP_HIGHMEM),
        NAMED(__GFP_DMA32),
        NAMED(__GFP_MOVABLE),
        NAMED(__GFP_RECLAIMABLE),
        NAMED(__GFP_HIGH),
        NAMED(__GFP_IO),
        NAMED(__GFP_FS),
        NAMED(__GFP_ZERO),
        NAMED(__GFP_DIRECT_RECLAIM),
        NAMED(__GFP_KSWAPD_RECLAIM),
        NAMED(__GFP_WRITE),
        NAMED(__GFP_NOWARN),
        NAMED(__GFP_RETRY_MAYFAIL),
        NAMED(__GFP_NOFAIL),
        NAMED(__GFP_NORETRY),
        NAMED(__GFP_MEMALLOC),
        NAMED(__GFP_COMP),
        NAMED(__GFP_NOMEMALLOC),
        NAMED(__GFP_HARDWALL),
        NAMED(__GFP_THISNODE),
        NAMED(__GFP_ACCOUNT),
    };
#undef NAMED
    struct ptap_sink sink = ptap_sink_to_buffer(destination, ptap_limits.string_size);
    for (size_t index = 0; index < ARRAY_SIZE(names); index++) {
        if ((flags & names[index].bits) != names[index].bits)
            continue;
        ptap_sink_format(&sink, "%s%s", sink.next == destination ? "" : "|", names[index].name);
        flags &= ~(uint64_t)names[index].bits;
    }
    if (flags)
        ptap_sink_format(&sink, "%s0x%llx", sink.next == destination ? "" : "|", flags);
    ptap_sink_close(&sink);
}
