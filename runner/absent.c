/* Takes the runner's place in a ptap that only builds modules, for another processor than its own.
 */
#include "runner/runner.h"

#include "machine/abi/name.h"
#include "runner/fleet/courier.h"
#include "runner/fleet/hub.h"
#include "runner/front/views/view.h"
#include "runner/kernel/loader.h"

#include <stdio.h>
#include <stdlib.h>

#define REASON                                                                                     \
    "a module for " PTAP_MACHINE_NAME                                                              \
    " cannot run on this machine. Build it with -p4 -m NAME, and run it on that one"

static int refuse(void)
{
    fputs("ptap: " REASON "\n", stderr);
    return EXIT_FAILURE;
}

int runner_run(const struct runner_options *options)
{
    (void)options;
    return refuse();
}

int hub_run(const struct fleet_plan *plan)
{
    (void)plan;
    return refuse();
}

void courier_start(struct runner_options *options, struct text *request)
{
    (void)options, (void)request;
    exit(refuse());
}

const char *kernel_loading_obstacle(void)
{
    return REASON;
}

bool kernel_check_loading(pid_t target, struct failure *failure)
{
    (void)target;
    return fail(failure, REASON);
}

bool view_check_format(const struct runner_options *options, struct failure *failure)
{
    return !options->format || fail(failure, "--format is for a run, and " REASON);
}

bool view_makes_document(const struct runner_options *options)
{
    (void)options;
    return false;
}
