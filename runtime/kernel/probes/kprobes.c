/* Probes on the kernel's own functions. Their handlers never sleep. */
#include "runtime/kernel/probes/kprobes.h"

#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/run/workers.h"

#include <linux/kprobes.h>

enum {
    LEAST_PENDING_RETURNS = 1024,
};

struct kernel_probe {
    struct kretprobe probe; /* an entry uses only its `kp` */
    const struct ptap_site *site;
    bool is_enabled;
};

static struct kernel_probe *kernel_probes;
static size_t kernel_probe_count; /* that are registered */

#ifdef CONFIG_KRETPROBES

static void run_kernel_probe(const struct kernel_probe *probe, struct pt_regs *registers,
                             unsigned long address)
{
    if (!ptap_is_running())
        return;
    struct ptap_event event = {.mode = PTAP_MODE_ATOMIC, .task = current, .registers = registers};
    rcu_read_lock();
    event.process = ptap_process_of(current);
    if (ptap_event_begin(&event)) {
        ptap_host(event.context)->registers[PTAP_PC] = address;
        ptap_event_run(&event, probe->site);
        ptap_event_end(&event);
    }
    rcu_read_unlock();
}

static int on_kprobe(struct kprobe *probe, struct pt_regs *registers)
{
    run_kernel_probe(container_of(probe, struct kernel_probe, probe.kp), registers,
                     (unsigned long)probe->addr);
    return 0;
}

static int on_kretprobe(struct kretprobe_instance *instance, struct pt_regs *registers)
{
    struct kretprobe *probe = get_kretprobe(instance);
    if (probe)
        run_kernel_probe(container_of(probe, struct kernel_probe, probe), registers,
                         instruction_pointer(registers));
    return 0;
}

static int register_kernel_probe(struct kernel_probe *probe, const struct ptap_site *site)
{
    *probe = (struct kernel_probe){
        .probe.kp = {.symbol_name = site->function, .flags = KPROBE_FLAG_DISABLED}, .site = site};
    if (site->kind == PTAP_SITE_KPROBE) {
        probe->probe.kp.pre_handler = on_kprobe;
        return register_kprobe(&probe->probe.kp);
    }
    probe->probe.handler = on_kretprobe;
    probe->probe.maxactive = max_t(unsigned, LEAST_PENDING_RETURNS, 16 * num_possible_cpus());
    return register_kretprobe(&probe->probe);
}

#else

static int register_kernel_probe(struct kernel_probe *probe, const struct ptap_site *site)
{
    return -EOPNOTSUPP;
}

#endif

static const char *kprobe_refusal(int error)
{
    switch (error) {
    case -ENOENT:
        return "the running kernel has no such function (see /proc/kallsyms)";
    case -EOPNOTSUPP:
        return "the kernel was built without CONFIG_KPROBES and CONFIG_KRETPROBES";
    case -ENOMEM:
        return "the kernel has no memory for it";
    default:
        return "the kernel does not let that function be probed";
    }
}

/* A site's `parameter` says that it came from a wildcard or has `?`, and so may be left out. */
bool ptap_kprobes_start(void)
{
    size_t count = 0;
    PTAP_EACH_SITE(site)
    count += !!(1U << site->kind & PTAP_KPROBE_KINDS);
    kernel_probes = kvcalloc(count, sizeof *kernel_probes, PTAP_GFP);
    PTAP_EACH_SITE(site)
    {
        if (!(1U << site->kind & PTAP_KPROBE_KINDS))
            continue;
        int error = kernel_probes ? register_kernel_probe(&kernel_probes[kernel_probe_count], site)
                                  : -ENOMEM;
        if (!error) {
            kernel_probe_count++;
            continue;
        }
        ptap_report(site->parameter ? PTAP_RECORD_WARNING : PTAP_RECORD_ERROR,
                    "cannot probe %s: %s", site->point, kprobe_refusal(error));
        if (!site->parameter)
            return false;
    }
    return true;
}

void ptap_kprobes_update(void)
{
    for (size_t index = 0; index < kernel_probe_count; index++) {
        struct kernel_probe *probe = &kernel_probes[index];
        bool wanted = ptap_is_armed(probe->site);
        if (wanted == probe->is_enabled)
            continue;
        probe->is_enabled = wanted;
        if (!wanted)
            disable_kprobe(&probe->probe.kp);
        else if (enable_kprobe(&probe->probe.kp))
            ptap_report(PTAP_RECORD_WARNING, "cannot switch %s on", probe->site->point);
    }
}

/* Each removal waits for a grace period, which a batch shares. */
static void unregister_batch(enum ptap_site_kind kind, void **batch, int count)
{
    if (kind == PTAP_SITE_KPROBE)
        unregister_kprobes((struct kprobe **)batch, count);
    else
        unregister_kretprobes((struct kretprobe **)batch, count);
}

static void unregister_kind(enum ptap_site_kind kind)
{
    void *batch[64];
    int count = 0;
    BUILD_BUG_ON(offsetof(struct kretprobe, kp) != 0);
    for (size_t index = 0; index < kernel_probe_count; index++) {
        if (kernel_probes[index].site->kind == kind)
            batch[count++] = &kernel_probes[index].probe;
        if (count == ARRAY_SIZE(batch) || (count && index + 1 == kernel_probe_count)) {
            unregister_batch(kind, batch, count);
            count = 0;
        }
    }
}

void ptap_kprobes_remove(void)
{
    unregister_kind(PTAP_SITE_KPROBE);
    unregister_kind(PTAP_SITE_KPROBE_RETURN);
    for (size_t index = 0; index < kernel_probe_count; index++)
        atomic64_add(kernel_probes[index].probe.nmissed + kernel_probes[index].probe.kp.nmissed,
                     &ptap_run.missed);
    kvfree(kernel_probes);
}
