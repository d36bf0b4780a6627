/* The life of the kernel runtime's supervisor: load, configure, start, serve until the module has
   finished, unload. The module runs every handler by itself. */
#include "runner/kernel/kernel.h"
#include "runner/session/launch.h"

#include "runner/helper/commands.h"
#include "runner/kernel/loader.h"
#include "runner/kernel/objects.h"
#include "runner/kernel/records.h"
#include "runner/kernel/requests.h"
#include "runner/kernel/targets.h"
#include "runner/roster/roster.h"
#include "runner/session/unplaced.h"
#include "support/clock.h"
#include "support/install/version.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* In milliseconds. */
enum {
    IDLE_WAIT = 20,
    BUSY_WAIT = 1,
};

/* system() has a process of its own, which must not hold the module's control file. */
static void start_commands(const struct kernel_run *run, int commands)
{
    if (run->base.module->about.needs & PTAP_NEEDS_SYSTEM && fork() == 0) {
        close(run->base.front);
        prctl(PR_SET_NAME, "ptap-helper");
        commands_serve_unconfined(run->base.session, commands);
        _exit(0);
    }
    close(commands);
}

static bool configure(struct kernel_run *run, struct failure *failure)
{
    const struct run *base = &run->base;
    const struct ptap_user_host *host = base->commons->host;
    struct ptap_configuration configuration = {.version = version_number(),
                                               .tracer = host->tracer,
                                               .target = base->target,
                                               .has_targets = runner_has_targets(base->options),
                                               .takes_descendants = !base->options->no_descendants,
                                               .launches = base->launch >= 0,
                                               .waits = host->ring.waits,
                                               .ring_size = base->commons->ring_size,
                                               .seed = host->seed,
                                               .zone_offset = host->zone_offset};
    memcpy(configuration.zone, host->zone, sizeof configuration.zone);
    memcpy(configuration.module_name, host->module_name, sizeof configuration.module_name);
    snprintf(configuration.procfs_folder, sizeof configuration.procfs_folder, "%s",
             base->session->procfs_folder ?: "");
    if (ioctl(run->control, PTAP_CONFIGURE, &configuration) == 0)
        return true;
    if (errno == ENOMEM)
        return fail(failure,
                    "the kernel has no memory for the script's buffer (%" PRIu64
                    " MiB) and its stack (%" PRIu64 " kB): lower -s, MAXNESTING or MAXSTRINGLEN",
                    configuration.ring_size >> 20, base->module->about.stack_size >> 10);
    if (errno == EEXIST)
        return fail(failure, "another run has just taken %s; try again",
                    configuration.procfs_folder);
    if (errno == ESRCH)
        return fail(failure, "no such process: %d", base->target);
    return fail(failure, "the module was built by another version of ptap; build it again");
}

static bool set_globals(const struct kernel_run *run, struct failure *failure)
{
    VECTOR_EACH (setting, &run->base.session->settings)
        if (ioctl(run->control, PTAP_SET,
                  &(struct ptap_setting){setting->global, setting->number, setting->string}) != 0)
            return fail(failure, "cannot set %s: %m",
                        run->base.module->globals[setting->global].name);
    return true;
}

static bool check_named_processes(const struct module *module, struct failure *failure)
{
    for (uint32_t scope = 0; scope < module->about.scope_count; scope++)
        if (module->scopes[scope].pid &&
            !kernel_check_loading((pid_t)module->scopes[scope].pid, failure))
            return false;
    return true;
}

static bool set_up(struct kernel_run *run, int commands, struct failure *failure)
{
    struct run *base = &run->base;
    start_commands(run, commands);
    if (base->options->command && !launch_prepare(base, failure))
        return false;
    run_become_supervisor();
    run->signals = run_open_signals((const int[]){SIGCHLD, SIGTERM, 0});
    if (!check_named_processes(base->module, failure) || !kernel_load(run, failure) ||
        !configure(run, failure) || !set_globals(run, failure) ||
        !kernel_find_objects(run, failure))
        return false;
    kernel_add_roster(run);
    if (base->options->sites_off)
        kernel_switch_all_off(run);
    return ioctl(run->control, PTAP_START) == 0 || fail(failure, "cannot start the module: %m");
}

static void hear_front(struct kernel_run *run)
{
    struct message message;
    if (!channel_receive(run->base.front, &message)) {
        run->base.front = -1;
        return;
    }
    if (message.kind == MESSAGE_STOP)
        ioctl(run->control, PTAP_STOP);
    else if (message.kind == MESSAGE_SUMMARY)
        ioctl(run->control, PTAP_SUMMARISE, (unsigned long)message.number);
    else if (is_running(&run->base))
        kernel_serve_control(run, &message);
    message_release(&message);
}

static void hear_signals(struct kernel_run *run)
{
    struct run *base = &run->base;
    int status;
    for (struct signalfd_siginfo info; read(run->signals, &info, sizeof info) == sizeof info;)
        if (info.ssi_signo == SIGTERM)
            ioctl(run->control, PTAP_STOP);
    if (base->options->command && !base->command_reaped &&
        waitpid(base->target, &status, WNOHANG) > 0)
        launch_on_exit(base, status);
}

static void learn_progress(struct kernel_run *run)
{
    struct ptap_user_host *host = run->base.commons->host;
    ioctl(run->control, PTAP_GET_PROGRESS, &run->progress);
    host->ring.lost_records = run->progress.lost_records;
    host->ring.lost_bytes = run->progress.lost_bytes;
    host->lost_returns = run->progress.lost_returns;
    *run->base.commons->status = run->progress.status;
}

static void await_news(struct kernel_run *run, enum kernel_flow flow)
{
    struct run *base = &run->base;
    struct pollfd sources[] = {
        {base->front, base->outbox.count ? POLLIN | POLLOUT : POLLIN, 0},
        {run->signals, POLLIN, 0},
        {run->control, flow == KERNEL_FLOW_DRAINED ? POLLIN | POLLPRI : POLLPRI, 0},
    };
    poll(sources, COUNT_OF(sources),
         flow == KERNEL_FLOW_DRAINED   ? IDLE_WAIT
         : flow == KERNEL_FLOW_BLOCKED ? BUSY_WAIT
                                       : 0);
    learn_progress(run);
    if (sources[2].revents & POLLPRI)
        kernel_serve_requests(run);
    if (sources[1].revents)
        hear_signals(run);
    if (sources[0].revents & ~POLLOUT)
        hear_front(run);
    if (base->front >= 0)
        outbox_flush(base, false);
}

/* As in SystemTap, kernel probes go on after the targets have gone, since they fire in any process.
 */
static bool has_more_to_do(struct kernel_run *run, uint64_t now)
{
    const struct runner_options *options = run->base.options;
    const struct module *module = run->base.module;
    if (options->command)
        return !run->base.command_reaped;
    if (run->progress.process_count || module->site_kinds & PTAP_KERNEL_KINDS ||
        (!has_process_sites(module) && !runner_has_targets(options)))
        return true;
    return (options->cgroup || !has_process_sites(module)) && !roster_is_over(&run->base, now);
}

/* A script that ends in its begin probe still has its command run. */
static void announce_start(struct kernel_run *run)
{
    run->has_run = is_running(&run->base);
    run_announce_start(&run->base, run->progress.process_count);
    if (run->base.launch >= 0 && !run->progress.status.failed)
        launch_go(&run->base);
}

static void serve(struct kernel_run *run)
{
    uint64_t limit = UINT64_MAX;
    for (bool has_started = false; run->base.front >= 0;) {
        /* What was sent before this stage was reached is read next. */
        enum ptap_stage stage = run->progress.stage;
        enum kernel_flow flow = kernel_pass_records(run);
        bool has_begun_output = flow == KERNEL_FLOW_DRAINED || run->base.commons->host->ring.head >
                                                                   run->base.commons->ring_size / 4;
        if (!has_started && stage != PTAP_STAGE_PREPARING && has_begun_output) {
            has_started = true;
            limit = run_deadline(&run->base, clock_nanoseconds());
            announce_start(run);
        }
        if (stage == PTAP_STAGE_FINISHED && flow == KERNEL_FLOW_DRAINED)
            return;
        uint64_t now = clock_nanoseconds();
        if (has_started && is_running(&run->base) && (now >= limit || !has_more_to_do(run, now)))
            ioctl(run->control, PTAP_STOP);
        else if (has_started && is_running(&run->base))
            kernel_add_joiners(run, now);
        await_news(run, flow);
    }
}

static void hand_over_totals(struct kernel_run *run)
{
    struct commons *commons = run->base.commons;
    ioctl(run->control, PTAP_GET_PROBE_STATES, commons->probe_states);
    if (run->progress.missed)
        say_warning(&run->base,
                    "%" PRIu64 " hits were missed: they came from inside a handler, or there was "
                    "no time or memory for them",
                    run->progress.missed);
}

/* The module learns of a process's files only through uprobes, so it knows nothing of a probe that
   had none, or that may never have been armed. */
static void warn_of_unplaced(struct kernel_run *run)
{
    struct run *base = &run->base;
    for (uint32_t index = 0; index < base->module->about.site_count; index++) {
        uint32_t probe = base->module->sites[index].probe;
        if (base->commons->probe_states[probe].placed || !run->has_hooks[probe] ||
            base->module->probes[probe].conditional || base->options->sites_off)
            unplaced_strike(base, index);
    }
    unplaced_warn(base);
}

void kernel_supervisor_main(struct session *session, int front, int commands)
{
    static struct kernel_run run;
    struct failure failure;
    run = (struct kernel_run){.base = run_create(session, front),
                              .control = -1,
                              .has_hooks = memory_allocate(session->module.about.probe_count)};
    if (set_up(&run, commands, &failure)) {
        serve(&run);
        hand_over_totals(&run);
        run_warn_of_late(&run.base, "");
        if (run.has_run)
            warn_of_unplaced(&run);
    } else {
        say_error(&run.base, "%s", failure.message);
    }
    kernel_unload(&run);
    run_end(&run.base);
}
