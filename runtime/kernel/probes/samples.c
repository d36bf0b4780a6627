/* timer.profile. Each site has a timer on every processor. A tick that finds a traced thread there
   leaves it a sample, which the thread takes on its way back to user space. So no system call is
   cut short, and time in the kernel counts for the code that made the call. */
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
static void take_samples(struct ptap_deferral *deferral, struct pt_regs *registers)
{
    struct ptap_event event = {
        .task = current, .process = ptap_process_of(current), .registers = registers};
    if (!event.process || (current->utask && current->utask->active_uprobe) ||
        !ptap_machine_is_native(registers))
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

static void leave_samples(const struct ptap_site *site, uint64_t count)
{
    if (current->flags & (PF_EXITING | PTAP_WORKER_FLAGS) || !ptap_is_running() ||
        !ptap_is_armed(site))
        return;
    rcu_read_lock();
    const struct ptap_process *process = ptap_process_of(current);
    bool is_wanted = process && ptap_scope_has(site->scope, process) && !ptap_is_in_handler();
    rcu_read_unlock();
    if (!is_wanted)
        return;
    struct pt_regs *interrupted = get_irq_regs();
    struct ptap_deferral *deferral = ptap_defer(take_samples, site, count);
    if (deferral)
        deferral->kernel_count =
            !interrupted || user_mode(interrupted)
                ? 0
                : ptap_machine_kernel_stack(interrupted, deferral->kernel_frames,
                                            PTAP_MOST_KERNEL_FRAMES);
    else if ((deferral = ptap_deferral_for(site))) /* in a system call of very many ticks */
        WRITE_ONCE(deferral->value, deferral->value + count);
    else
        atomic64_add(count, &ptap_run.missed);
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
    leave_samples(sampler->site, hrtimer_forward_now(timer, uneven_period(sampler)));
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
    set_sampling(false);
    kvfree(samplers);
}
