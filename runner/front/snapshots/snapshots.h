/* Completes the stacks of --unwind=snapshot. It needs nothing of the process, which may be gone. */
#ifndef PTAP_RUNNER_FRONT_SNAPSHOTS_SNAPSHOTS_H
#define PTAP_RUNNER_FRONT_SNAPSHOTS_SNAPSHOTS_H

#include "runner/front/views/view.h"

/* What is kept from one snapshot to the next. */
struct snapshots;

/* Walks a PTAP_RECORD_SNAPSHOT whose image is known, and hands the stack or its event to the view.
   It makes `*snapshots` if that is NULL. False if the record is damaged. */
bool snapshots_take(struct snapshots **snapshots, struct view *view, const char *bytes,
                    size_t size);
/* `snapshots` may be NULL. */
void snapshots_release(struct snapshots *snapshots);

#endif
