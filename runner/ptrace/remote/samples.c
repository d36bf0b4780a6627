/* timer.profile. A thread earns a sample with each period of CPU time that it uses. It is
   interrupted for one only while it is running, so a thread that waits is left alone, and the
   helper runs the handlers on its registers. */
#include "runner/ptrace/remote/samples.h"

#include "runner/ptrace/patching/whereabouts.h"
#include "runner/ptrace/remote/jobs.h"
#include "runner/ptrace/signals/leave.h"
#include "runner/ptrace/threads/tracee.h"
#include "support/clock.h"
#include "support/random.h"

#include <stdio.h>
#include <string.h>

/* The kernel adds up CPU time only at its ticks, so samples are earned several at a time. */
#define MOST_OWED MILLISECONDS(50)

static tenant_set sampling_tenants(const struct supervisor *supervisor)
{
    tenant_set found = 0;
    TENANT_EACH (tenant, supervisor, ALL_TENANTS)
        if (tenant->stage == TENANT_LIVE &&
            tenant->run.module->site_kinds & MODULE_KIND(PTAP_SITE_PROFILE))
            found |= tenant->bit;
    return found;
}

/* The shortest among the sites that are armed, or 0. */
static uint64_t shortest_period(const struct supervisor *supervisor, tenant_set tenants)
{
    uint64_t period = 0;
    TENANT_EACH (tenant, supervisor, tenants) {
        const struct module *module = tenant->run.module;
        for (const struct ptap_site *site = module->sites;
             site < module->sites + module->about.site_count; site++)
            if (site->kind == PTAP_SITE_PROFILE && tenant->armed[site->probe] &&
                (!period || (uint64_t)site->parameter < period))
                period = site->parameter;
    }
    return period;
}

static bool read_entry(const struct thread *thread, const char *name, struct text *text)
{
    char path[64];
    snprintf(path, sizeof path, "task/%d/%s", thread->tid, name);
    text_truncate(text, 0);
    return task_read_entry(thread->tid, path, text);
}

/* Where the kernel keeps no such count, being ready to run is enough. */
static bool has_earned_sample(struct thread *thread, uint64_t period, struct text *text)
{
    if (!read_entry(thread, "schedstat", text) || strcmp(text_string(text), "0 0 0\n") == 0)
        return true;
    uint64_t used = strtoull(text_string(text), NULL, 10), most = 2 * period + MOST_OWED;
    struct sampling *sampling = &thread->sampling;
    if (!sampling->paid_until && thread->process->space->kind == SPACE_ATTACHED)
        sampling->paid_until = used;
    /* A random start gives a thread that is shorter than a period its fair chance. */
    if (!sampling->paid_until)
        sampling->paid_until = 1 + random_number() % period;
    if (used > sampling->paid_until + most)
        sampling->paid_until = used - most;
    return used > sampling->paid_until;
}

static bool is_on_processor(const struct thread *thread, struct text *text)
{
    const char *name_end =
        read_entry(thread, "stat", text) ? strrchr(text_string(text), ')') : NULL;
    return name_end && strncmp(name_end, ") R", strlen(") R")) == 0;
}

/* Whether the thread runs the program's code when it runs, and is not wanted for anything else. */
static bool is_at_large(const struct thread *thread)
{
    const struct space *space = thread->process->space;
    return is_alive(thread) && !thread->jobs && !is_leaving(thread) &&
           thread->run != THREAD_IN_VFORK && thread->job_control != JOB_STOPPED &&
           thread->stop != STOP_BEFORE_FAULT && thread->phase != PHASE_EXECED &&
           (space->kind == SPACE_BORN || space->kind == SPACE_ATTACHED) && !space->pausing &&
           space->life != SPACE_RELEASED;
}

uint64_t samples_request(struct supervisor *supervisor, uint64_t now)
{
    tenant_set tenants = sampling_tenants(supervisor);
    if (!tenants) {
        /* The next to sample starts afresh. */
        for (size_t index = 0; supervisor->next_sampling && index < supervisor->threads.count;
             index++)
            supervisor->threads.items[index]->sampling = (struct sampling){0};
        supervisor->next_sampling = 0;
        return UINT64_MAX;
    }
    if (now < supervisor->next_sampling)
        return supervisor->next_sampling;
    uint64_t period = supervisor->sample_period = shortest_period(supervisor, tenants);
    if (!period)
        return UINT64_MAX;
    struct text text = {0};
    VECTOR_EACH (member, &supervisor->threads) {
        struct thread *thread = *member;
        if (!is_stopped(thread) && is_at_large(thread) &&
            space_active(thread->process->space) & tenants &&
            has_earned_sample(thread, period, &text) && is_on_processor(thread, &text)) {
            thread->sampling.due = period;
            thread_interrupt(thread);
        }
    }
    text_release(&text);
    /* Looking more often than the period lets a thread catch up, and at uneven times keeps out of
       step with the program. With very many threads, half the time is left for other work. */
    uint64_t end = clock_nanoseconds(), pause = period / 4 + random_number() % (period / 2);
    return supervisor->next_sampling = end + (pause > end - now ? pause : end - now);
}

/* Time in ptap's own code is not the program's, and there the thread's context is in use. */
static bool is_in_program(const struct supervisor *supervisor, struct thread *thread)
{
    uint64_t pc = machine_pc(thread_machine(thread));
    struct origin origin;
    return !thread->program.context ||
           (!is_in_handler(supervisor, thread) && !module_has_code_at(supervisor->module, pc) &&
            !patches_origin(thread->process->space, pc, &origin));
}

void samples_take(struct supervisor *supervisor, struct thread *thread)
{
    if (!thread->sampling.due || !is_at_large(thread))
        return;
    thread->sampling.paid_until += thread->sampling.due;
    thread->sampling.sampled_time += thread->sampling.due;
    thread->sampling.due = 0;
    if (is_in_program(supervisor, thread))
        jobs_fire(supervisor, ALL_TENANTS, thread, PTAP_SITE_PROFILE);
}
