/* A kretprobe has a pool of its own for the calls that are in progress, so thousands of them either
   waste memory or miss returns. Here all spots share one kretprobe, the *catcher*. It sits on a
   function that is never called, and a spot runs its entry code to have a return hooked. */
#include "runtime/kernel/probes/kprobe_hits.h"

#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/run/machine.h"

#ifdef CONFIG_KRETPROBES

enum {
    INTERRUPT_LEVELS = 4,
};

struct awaited_return {
    const struct ptap_spot *spot;
    unsigned long stack_pointer; /* at the entry */
};

/* The spot that is being served at each level of interrupt. Whatever that calls may be probed too.
 */
static DEFINE_PER_CPU(const struct ptap_spot *, served_spots[INTERRUPT_LEVELS]);
static struct kretprobe catcher;
static bool has_catcher;

/* The idle loop runs for a while with no RCU, which handlers need. */
static __always_inline bool begin_serving(const struct ptap_spot *spot)
{
    if (!ptap_is_running())
        return false;
    if (__this_cpu_read(served_spots[interrupt_context_level()])) {
        atomic64_inc(&ptap_run.missed);
        return false;
    }
    __this_cpu_write(served_spots[interrupt_context_level()], spot);
    barrier();
    if (rcu_is_watching())
        return true;
    atomic64_inc(&ptap_run.missed);
    __this_cpu_write(served_spots[interrupt_context_level()], NULL);
    return false;
}

static __always_inline void end_serving(void)
{
    barrier();
    __this_cpu_write(served_spots[interrupt_context_level()], NULL);
}

/* False if the hit was missed. */
static bool run_spot(const struct ptap_spot *spot, enum ptap_site_kind kind,
                     struct pt_regs *registers, unsigned long stack_pointer)
{
    struct ptap_event event = {.mode = PTAP_MODE_ATOMIC, .task = current, .registers = registers};
    rcu_read_lock();
    event.process = ptap_process_of(current);
    bool has_begun = ptap_event_begin(&event);
    if (has_begun) {
        struct ptap_host_context *host = ptap_host(event.context);
        host->bias = spot->bias;
        host->registers[PTAP_SP] = stack_pointer;
        for (uint32_t index = 0; index < spot->site_count; index++)
            if (spot->sites[index]->kind == kind)
                ptap_event_run(&event, spot->sites[index]);
        ptap_machine_export(host->registers, registers);
        ptap_event_end(&event);
    }
    rcu_read_unlock();
    return has_begun;
}

/* The kernel may have moved the program counter past its trap, where the unwinder would be misled.
 */
void ptap_kprobe_hit(const struct ptap_spot *spot, struct pt_regs *registers)
{
    unsigned long resumption = instruction_pointer(registers);
    if (!begin_serving(spot))
        return;
    instruction_pointer_set(registers, (unsigned long)spot->probe.addr);
    bool is_seen = !READ_ONCE(spot->fires_at_entry) ||
                   run_spot(spot, PTAP_SITE_KPROBE, registers, kernel_stack_pointer(registers));
    instruction_pointer_set(registers, resumption);
    /* If the entry was missed, the return could take what an earlier call has left for @entry. */
    if (READ_ONCE(spot->fires_at_return) && is_seen)
        catcher.kp.pre_handler(&catcher.kp, registers);
    else if (READ_ONCE(spot->fires_at_return))
        atomic64_inc(&ptap_run.missed);
    end_serving();
}

static int await_return(struct kretprobe_instance *instance, struct pt_regs *registers)
{
    *(struct awaited_return *)instance->data = (struct awaited_return){
        __this_cpu_read(served_spots[interrupt_context_level()]), kernel_stack_pointer(registers)};
    return 0;
}

static int on_kernel_return(struct kretprobe_instance *instance, struct pt_regs *registers)
{
    const struct awaited_return *awaited = (const struct awaited_return *)instance->data;
    if (READ_ONCE(awaited->spot->fires_at_return) && begin_serving(awaited->spot)) {
        run_spot(awaited->spot, PTAP_SITE_KPROBE_RETURN, registers, awaited->stack_pointer);
        end_serving();
    }
    return 0;
}

#ifdef CONFIG_KRETPROBE_ON_RETHOOK
/* It takes the place of the kernel's own, which ends by noting that no kprobe is running. That is
   untrue if ftrace has had the return hooked inside the handler of another tool's kprobe. */
static PTAP_RETHOOK_HANDLER(on_rethook)
{
    on_kernel_return(container_of(node, struct kretprobe_instance, node), registers);
}
#endif

static noinline void never_called(void)
{
    WRITE_ONCE(has_catcher, false);
}

int ptap_kprobe_returns_start(unsigned count)
{
    catcher =
        (struct kretprobe){.kp = {.addr = (void *)never_called, .flags = KPROBE_FLAG_DISABLED},
                           .entry_handler = await_return,
                           .handler = on_kernel_return,
                           .data_size = sizeof(struct awaited_return),
                           .maxactive = count};
    int error = register_kretprobe(&catcher);
    has_catcher = !error;
#ifdef CONFIG_KRETPROBE_ON_RETHOOK
    if (has_catcher)
        WRITE_ONCE(catcher.rh->handler, on_rethook);
#endif
    return error;
}

void ptap_kprobe_returns_finish(void)
{
    if (!has_catcher)
        return;
    unregister_kretprobe(&catcher);
    atomic64_add(catcher.nmissed, &ptap_run.missed);
}

#else

int ptap_kprobe_returns_start(unsigned count)
{
    return -EOPNOTSUPP;
}

void ptap_kprobe_returns_finish(void)
{
}

void ptap_kprobe_hit(const struct ptap_spot *spot, struct pt_regs *registers)
{
}

#endif
