/* Samples. Each site of timer.profile has a timer on every processor. A tick that finds a traced
   thread there leaves it a sample, which the thread takes on its way back to user space. So no
   system call is cut short, and the handler can sleep for the tables that its stack needs. A task
   that is not going there, such as the idle one, is sampled in the interrupt. */
#include "runtime/kernel/probes/samples.h"

#include "runtime/kernel/handlers/events.h"
#include "runtime/kernel/processes/processes.h"
#include "runtime/kernel/run/armed.h"
#include "runtime/kernel/run/deferred.h"
#include "runtime/kernel/run/machine.h"
#include "runtime/kernel/run/output.h"
#include "runtime/kernel/run/workers.h"

#include <asm/irq_regs.h>
#include <linux/cpuhotplug.h>
#include <linux/irq_work.h>

struct sampler {
    struct hrtimer timer;
    const struct ptap_site *site;
    uint64_t noise;
};

/* By processor, and then by site. */
static struct sampler *samplers;
static size_t profile_site_count;
static int sampling_state; /* of processor hotplug, while the timers run */

#define EACH_SAMPLER(sampler, processor)                                                           \
    for (struct sampler * (sampler) = samplers + (processor)*profile_site_count;                   \
         (sampler) < samplers + ((processor) + 1) * profile_site_count; (sampler)++)

/* A thread that is stepping past a uprobe is not in its own code. */
static bool is_in_uprobe_slot(void)
{
    return current->utask && current->utask->active_uprobe;
}

static void take_samples(struct ptap_deferral *deferral, struct pt_regs *registers)
{
    struct ptap_event event = {
        .task = current, .process = ptap_process_of(current), .registers = registers};
    if (!event.process || (deferral->site->kind == PTAP_SITE_PROFILE && is_in_uprobe_slot()))
        return;
    struct ptap_sample sample = {.is_in_kernel = deferral->kernel_count != 0,
                                 .kernel_count = deferral->kernel_count,
                                 .kernel_frames = deferral->kernel_frames};
    event.sample = &sample;
    for (uint64_t due = READ_ONCE(deferral->value);
         due && ptap_is_running() && ptap_event_begin(&event); due--) {
        ptap_event_run(&event, deferral->site);
        ptap_event_end(&event);
        cond_resched();
    }
}

/* An NMI goes back to user space without a look at the thread's work. An interrupt looks. */
static void do_nothing(struct irq_work *work)
{
}

static DEFINE_PER_CPU(struct irq_work, nudges) = IRQ_WORK_INIT_HARD(do_nothing);

static void leave_samples(const struct ptap_site *site, struct pt_regs *interrupted, uint64_t count)
{
    struct ptap_deferral *deferral = ptap_defer(take_samples, site, count);
    if (deferral)
        deferral->kernel_count =
            user_mode(interrupted) ? 0
                                   : ptap_machine_kernel_stack(interrupted, deferral->kernel_frames,
                                                               PTAP_MOST_KERNEL_FRAMES);
    else if ((deferral = ptap_deferral_for(site))) /* in a system call of very many ticks */
        WRITE_ONCE(deferral->value, deferral->value + count);
    else
        atomic64_add(count, &ptap_run.missed);
    if (in_nmi())
        irq_work_queue(this_cpu_ptr(&nudges));
}

/* Only what emits the sample needs the kernel's frames beforehand. */
static noinline void sample_at_once(const struct ptap_site *site, struct pt_regs *interrupted)
{
    uint64_t frames[PTAP_MOST_KERNEL_FRAMES] PTAP_UNSET;
    struct ptap_sample sample = {.is_in_kernel = !user_mode(interrupted), .kernel_frames = frames};
    if (sample.is_in_kernel && ptap_module.needs & PTAP_NEEDS_UNWIND && !ptap_pinned_event())
        sample.kernel_count = ptap_machine_kernel_stack(interrupted, frames, ARRAY_SIZE(frames));
    ptap_event_fire_atomic(&(struct ptap_event){.registers = interrupted, .sample = &sample}, site);
}

/* Time in handlers gives no tick. */
void ptap_sample_take(const struct ptap_site *site, struct pt_regs *interrupted, uint64_t count)
{
    bool is_tick = site->kind == PTAP_SITE_PROFILE;
    if (!interrupted || !ptap_is_running() || !ptap_is_armed(site) ||
        (is_tick && ptap_is_in_handler()))
        return;
    bool may_wait = (is_tick || user_mode(interrupted)) &&
                    !(current->flags & (PF_EXITING | PTAP_WORKER_FLAGS)) &&
                    ptap_machine_is_native(task_pt_regs(current));
    const struct ptap_process *process = may_wait ? ptap_process_of(current) : NULL;
    bool may_be_at_once = !is_tick || !ptap_run.configuration.has_targets;
    /* A thread that has not taken its last sample may stay in the kernel for long. */
    if (process && !process->launching && !(may_be_at_once && ptap_deferral_for(site)))
        leave_samples(site, interrupted, count);
    else if (may_be_at_once)
        sample_at_once(site, interrupted);
}

/* Within a quarter of the period, so that ticks keep out of step with the program. */
static uint64_t uneven_period(struct sampler *sampler)
{
    uint64_t period = sampler->site->parameter;
    sampler->noise = sampler->noise * 6364136223846793005ULL + 1442695040888963407ULL;
    return period - period / 4 + (sampler->noise >> 32) % (period / 2 + 1);
}

static enum hrtimer_restart on_tick(struct hrtimer *timer)
{
    struct sampler *sampler = container_of(timer, struct sampler, timer);
    ptap_sample_take(sampler->site, get_irq_regs(),
                     hrtimer_forward_now(timer, uneven_period(sampler)));
    return HRTIMER_RESTART;
}

/* These two run on that processor. */
static int start_ticks(unsigned processor)
{
    EACH_SAMPLER(sampler, processor)
    hrtimer_start(&sampler->timer, uneven_period(sampler), HRTIMER_MODE_REL_PINNED_HARD);
    return 0;
}

static int stop_ticks(unsigned processor)
{
    EACH_SAMPLER(sampler, processor)
    hrtimer_cancel(&sampler->timer);
    return 0;
}

bool ptap_samples_start(void)
{
    PTAP_EACH_SITE(site)
    profile_site_count += site->kind == PTAP_SITE_PROFILE;
    struct sampler *sampler = samplers =
        kvcalloc(nr_cpu_ids * profile_site_count, sizeof *samplers, PTAP_GFP);
    if (!samplers) {
        ptap_report(PTAP_RECORD_ERROR, "the kernel has no memory for timer.profile");
        return false;
    }
    for (unsigned processor = 0; profile_site_count && processor < nr_cpu_ids; processor++) {
        PTAP_EACH_SITE(site)
        if (site->kind == PTAP_SITE_PROFILE) {
            *sampler = (struct sampler){.site = site, .noise = get_random_u64()};
            ptap_hrtimer_setup(&sampler++->timer, on_tick, HRTIMER_MODE_REL_PINNED_HARD);
        }
    }
    return true;
}

static void set_sampling(bool wanted)
{
    if (wanted && !sampling_state) {
        int state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "ptap:profile", start_ticks, stop_ticks);
        if (state < 0)
            ptap_report(PTAP_RECORD_ERROR, "cannot start timer.profile (error %d)", -state);
        sampling_state = max(state, 0);
    } else if (!wanted && sampling_state) {
        cpuhp_remove_state(sampling_state);
        sampling_state = 0;
    }
}

void ptap_samples_update(void)
{
    bool is_armed = false;
    EACH_SAMPLER(sampler, 0)
    is_armed |= ptap_is_armed(sampler->site);
    set_sampling(is_armed);
}

void ptap_samples_remove(void)
{
    int processor;
    set_sampling(false);
    for_each_possible_cpu(processor)
    {
        irq_work_sync(per_cpu_ptr(&nudges, processor));
    }
    kvfree(samplers);
}
