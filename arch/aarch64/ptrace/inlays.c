/* No stub has an inlay on arm64, so no thread is ever found in one. */
#include "runner/ptrace/signals/inlays.h"

void machine_leave_inlay(struct machine *machine, const struct inlay_stop *stop)
{
    (void)machine, (void)stop;
    abort();
}

void machine_finish_midway(struct machine *machine, struct ptap_context *context,
                           const struct ptap_landmarks *marks)
{
    (void)machine, (void)context, (void)marks;
    abort();
}
