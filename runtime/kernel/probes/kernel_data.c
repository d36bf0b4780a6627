/* Each takes a debug register on every processor. Its trap is like an NMI. */
#include "runtime/kernel/probes/kernel_data.h"

#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/run/symbols.h"

#include <linux/hw_breakpoint.h>

struct kernel_watch {
    struct list_head link;
    const struct ptap_site *site;
    struct perf_event *__percpu *events; /* NULL if the kernel has refused */
    uint64_t address, value;
};

static LIST_HEAD(kernel_watches);

static uint64_t watched_value(const struct kernel_watch *watch)
{
    uint64_t value = 0;
    copy_from_kernel_nofault(&value, (const void *)watch->address, watch->site->parameter);
    return value;
}

static void on_kernel_access(struct perf_event *event, struct perf_sample_data *data,
                             struct pt_regs *registers)
{
    struct kernel_watch *watch = event->overflow_handler_context;
    struct ptap_access access = {.address = watch->address, .after = watched_value(watch)};
    access.before = xchg(&watch->value, access.after);
    ptap_event_fire_atomic(&(struct ptap_event){.registers = registers, .access = &access},
                           watch->site);
}

/* Returns why not, or NULL. */
static const char *open_watch(struct kernel_watch *watch)
{
    const struct ptap_site *site = watch->site;
    struct perf_event_attr attributes;
    watch->address = *site->function ? ptap_symbol_address(site->function) : site->address;
    if (!watch->address)
        return "the running kernel has no such symbol (see /proc/kallsyms)";
    if (watch->address < TASK_SIZE_MAX)
        return "each processor has a copy of its own";
    if (watch->address % site->parameter)
        return "its address is not a multiple of its length";
    if (!IS_ENABLED(CONFIG_HAVE_HW_BREAKPOINT))
        return "the kernel was built without CONFIG_HAVE_HW_BREAKPOINT";
    watch->value = watched_value(watch);
    hw_breakpoint_init(&attributes);
    attributes.bp_addr = watch->address;
    attributes.bp_len = site->parameter;
    attributes.bp_type = site->spread & PTAP_DATA_READS ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
    struct perf_event *__percpu *events =
        register_wide_hw_breakpoint(&attributes, on_kernel_access, watch);
    if (IS_ERR((void __force *)events))
        return PTR_ERR((void __force *)events) == -ENOSPC
                   ? "the debug registers are all in use"
                   : "the kernel does not let that address be watched";
    watch->events = events;
    return NULL;
}

static void add_watch(const struct ptap_site *site)
{
    struct kernel_watch *watch;
    list_for_each_entry(watch, &kernel_watches, link)
    {
        if (watch->site == site)
            return;
    }
    watch = kzalloc(sizeof *watch, PTAP_GFP);
    if (watch) {
        watch->site = site;
        list_add(&watch->link, &kernel_watches);
    }
    const char *refusal = watch ? open_watch(watch) : "the kernel has no memory for it";
    if (refusal)
        ptap_report(site->flags & PTAP_SITE_UNNAMED ? PTAP_RECORD_WARNING : PTAP_RECORD_ERROR,
                    "cannot place %s: %s", site->point, refusal);
}

static void close_watches(bool keeps_armed)
{
    struct kernel_watch *watch, *next;
    list_for_each_entry_safe(watch, next, &kernel_watches, link)
    {
        if (keeps_armed && ptap_is_armed(watch->site))
            continue;
        if (watch->events)
            unregister_wide_hw_breakpoint(watch->events);
        list_del(&watch->link);
        kfree(watch);
    }
}

void ptap_kernel_data_update(void)
{
    close_watches(true);
    PTAP_EACH_SITE(site)
    if (site->kind == PTAP_SITE_KERNEL_DATA && ptap_is_armed(site))
        add_watch(site);
}

void ptap_kernel_data_remove(void)
{
    close_watches(false);
}
