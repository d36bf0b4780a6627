/* The kernel exports nothing by which a module could take a single-step trap on arm64. So the
 * translator refuses itrace and btrace, and no site is of those kinds. */
#include "runtime/kernel/stepping/stepping.h"

#include "runtime/kernel/stepping/steps.h"

bool ptap_stepping_start(void)
{
    return true;
}

void ptap_stepping_update(void)
{
}

void ptap_stepping_finish(void)
{
}

void ptap_stepping_release(void)
{
}

void ptap_steps_visit(struct ptap_event *event, bool is_call)
{
}

bool ptap_host_instruction(struct ptap_context *context,
                           struct ptap_traced_instruction *instruction)
{
    return false;
}

bool ptap_host_choose_thread(struct ptap_context *context, bool chosen)
{
    return ptap_event(context)->process && ptap_event(context)->mode != PTAP_MODE_ATOMIC;
}
